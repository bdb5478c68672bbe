# The preload for the JVM.
