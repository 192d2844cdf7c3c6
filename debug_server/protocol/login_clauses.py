"""Links to the sections of the authorization spec, and to the RFCs that it builds on."""

from debug_server.protocol.spec import core_clause

_MAIN = core_clause("basic/authorization")
_DISCOVERY = f"{_MAIN}/authorization-server-discovery"
_REGISTRATION = f"{_MAIN}/client-registration"
_SECURITY = f"{_MAIN}/security-considerations"

FLOW = f"{_MAIN}#authorization-flow-steps"
SCOPE_SELECTION = f"{_MAIN}#scope-selection-strategy"
RESPONSE_VALIDATION = f"{_MAIN}#authorization-response-validation"
RESOURCE_PARAMETER = f"{_MAIN}#resource-parameter-implementation"
TOKEN_REQUIREMENTS = f"{_MAIN}#token-requirements"
TOKEN_HANDLING = f"{_MAIN}#token-handling"
REFRESH_TOKENS = f"{_MAIN}#refresh-tokens"
ERRORS = f"{_MAIN}#error-handling"
STEP_UP = f"{_MAIN}#step-up-authorization-flow"

ISSUER_LOCATION = f"{_DISCOVERY}#authorization-server-location"
RESOURCE_DISCOVERY = f"{_DISCOVERY}#protected-resource-metadata-discovery-requirements"
ISSUER_DISCOVERY = f"{_DISCOVERY}#authorization-server-metadata-discovery"

CLIENT_DOCUMENTS = f"{_REGISTRATION}#client-id-metadata-documents"
PRE_REGISTRATION = f"{_REGISTRATION}#pre-registration"
DYNAMIC_REGISTRATION = f"{_REGISTRATION}#dynamic-client-registration"
APPLICATION_TYPE = f"{_REGISTRATION}#application-type-and-redirect-uri-constraints"
BINDING = f"{_REGISTRATION}#authorization-server-binding"

TOKEN_THEFT = f"{_SECURITY}#token-theft"
COMMUNICATION = f"{_SECURITY}#communication-security"
CODE_PROTECTION = f"{_SECURITY}#authorization-code-protection"
OPEN_REDIRECTION = f"{_SECURITY}#open-redirection"


def rfc(number: int, section: str) -> str:
    return f"https://www.rfc-editor.org/rfc/rfc{number}#section-{section}"
