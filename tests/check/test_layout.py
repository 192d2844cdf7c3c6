from debug_server.check.analysis.judge import RULES


def test_a_rules_id_leads_to_its_file():
    homes = {rule.id: rule.apply.__module__.removeprefix("debug_server.check.rules.") for rule in RULES.values()}
    assert {id: home for id, home in homes.items() if id.partition(".")[0] != home.partition(".")[0]} == {}
