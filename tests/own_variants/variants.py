from debug_server.own_variants import REQUEST, RESULT, VALID, Variant

print("loading")


@Variant("mine-shouting", "The text is in capitals.", VALID, "", "Shows it unchanged.").at(RESULT)
def shouting(result, context):
    for block in result["content"]:
        block["text"] = block["text"].upper()


@Variant("mine-broken", "Its code fails.", VALID, "", "Nothing.").at(RESULT)
def broken(result, context):
    result["no such key"].clear()


@Variant("mine-early", "Its code fails before the request is read.", VALID, "", "Nothing.").at(REQUEST)
def early(context):
    return 1 / 0
