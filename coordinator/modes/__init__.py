"""The modes. Those that change code are plans, which run like any other."""
