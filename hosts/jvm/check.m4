dnl What the host for the JVM is built with.
