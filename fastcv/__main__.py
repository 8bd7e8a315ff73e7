from fastcv.cli import main

raise SystemExit(main())
