# The cost of the host for the JVM.
