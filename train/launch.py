"""What `horovodrun` is given: `horovodrun -np 2 --gloo python train/launch.py JOB.json`."""

from xsrl_train.__main__ import main

if __name__ == "__main__":
    main()
