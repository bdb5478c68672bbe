# The host for the JVM.
