from skillqg.cli.main import main

main()
