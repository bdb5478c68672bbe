// SPDX-License-Identifier: MIT
/** Does nothing but allocate, at a given depth of the stack: Allocate FRAMES GIB. */
public final class Allocate {
    private static final int ROUNDS = 200;
    private static final int ARRAY_BYTES = 256;
    /** The latest arrays stay reachable, so that the compiler can leave none out. */
    private static final Object[] RECENT = new Object[1024];

    private Allocate() {}

    private static void allocate(long count) {
        for (long i = 0; i < count; i++) {
            RECENT[(int) i & (RECENT.length - 1)] = new byte[ARRAY_BYTES - 16];
        }
    }

    private static void descend(int frames, long count) {
        if (frames > 2) {
            descend(frames - 1, count);
        } else {
            allocate(count);
        }
    }

    public static void main(String[] args) {
        long count = (Long.parseLong(args[1]) << 30) / ARRAY_BYTES / ROUNDS;
        for (int round = 0; round < ROUNDS; round++) {
            descend(Integer.parseInt(args[0]) - 1, count);
        }
    }
}
