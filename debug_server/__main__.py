from debug_server.cli import main

main()
