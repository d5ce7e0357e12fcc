from yukawalab.cli import main

main()
