// SPDX-License-Identifier: MIT
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.stream.Stream;

/** Loads so many of the JDK's own classes, and runs none of them: Classes COUNT. */
public final class Classes {
    private static final String SUFFIX = ".class";

    private Classes() {}

    /** A path is /modules/MODULE/PACKAGE/NAME.class. */
    private static boolean load(Path path) {
        String name = path.subpath(2, path.getNameCount()).toString().replace('/', '.');
        try {
            Class.forName(name.substring(0, name.length() - SUFFIX.length()), false,
                    ClassLoader.getSystemClassLoader());
            return true;
        } catch (ClassNotFoundException | LinkageError error) {
            return false;
        }
    }

    public static void main(String[] args) throws IOException {
        Path modules = FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules");
        int left = Integer.parseInt(args[0]);
        try (Stream<Path> paths = Files.walk(modules)) {
            Iterator<Path> files = paths.filter(p -> p.toString().endsWith(SUFFIX)).iterator();
            while (left > 0) {
                left -= load(files.next()) ? 1 : 0;
            }
        }
    }
}
