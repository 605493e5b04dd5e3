from trial_ledger.cli.main import main

if __name__ == "__main__":
    main()
