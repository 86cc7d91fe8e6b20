"""Makes the tests the same in a terminal, under nohup and in a background job."""

import signal

# A background job starts with Ctrl-C ignored, and so would each process that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)
