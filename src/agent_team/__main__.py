import sys

from agent_team.cli import main

sys.exit(main())
