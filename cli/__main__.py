from bellpull.cli.main import main

main()
