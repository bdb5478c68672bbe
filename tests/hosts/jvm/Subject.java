// SPDX-License-Identifier: MIT
import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;

/** Does what its arguments name, in turn, and prints what the JVM itself counted for each. */
public final class Subject {
    private static final int MIB = 1 << 20;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final List<Object> KEPT = new ArrayList<>(200_000);
    private static volatile Object sink;

    private static final class Link {
        final Link next;
        final long[] load = null;

        Link(Link next) {
            this.next = next;
        }
    }

    private Subject() {}

    private static void keep(int bytes) {
        for (int i = 0; i < bytes / 1024; i++) {
            KEPT.add(new byte[1008]); // keep's line
        }
    }

    private static void early() {
        KEPT.add(new long[3 * MIB]);
    }

    private static void chain() {
        Link head = null;
        for (int i = 0; i < MIB; i++) {
            head = new Link(head);
        }
        KEPT.add(head);
    }

    private static void churn(int bytes) {
        for (int i = 0; i < bytes / 256; i++) {
            sink = new int[60];
        }
    }

    private static void small() {
        for (int i = 0; i < 1024; i++) {
            sink = new byte[240];
        }
    }

    private static void large() {
        sink = new byte[256 * 1024 - 16];
    }

    /** The two take 256 MiB each. */
    private static void mixed() {
        for (int i = 0; i < 1024; i++) {
            small();
            large();
        }
    }

    private static void direct() {
        for (int i = 0; i < 8; i++) {
            KEPT.add(ByteBuffer.allocateDirect(4 * MIB)); // direct's line
        }
    }

    private static void descend(int frames) {
        if (frames > 1) {
            descend(frames - 1);
        } else {
            KEPT.add(new byte[16 * MIB]);
        }
    }

    private static void \uD835\uDC00() {
        Supplier<Object> grid = () -> new String[2 * MIB][];
        KEPT.add(grid.get());
    }

    /** Each takes less than the mean gap, so nearly all its samples are its first. */
    private static void workers() throws InterruptedException {
        for (int i = 0; i < 400; i++) {
            Thread worker = new Thread(() -> churn(128 * 1024), "worker");
            worker.start();
            worker.join();
        }
    }

    private static void leak(List<Object> list) {
        list.add(new byte[1008]);
    }

    private static void drop() {
        sink = new byte[1008];
    }

    /** Four threads keep 96 MiB, among 31 times as much garbage of the same type and size. */
    private static void crowd() throws InterruptedException {
        List<Thread> crowd = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            List<Object> list = new ArrayList<>(24 * 1024);
            KEPT.add(list);
            crowd.add(new Thread(() -> {
                for (int n = 0; n < 24 * 1024; n++) {
                    leak(list);
                    for (int j = 0; j < 31; j++) {
                        drop();
                    }
                }
            }));
        }
        crowd.forEach(Thread::start);
        for (Thread thread : crowd) {
            thread.join();
        }
    }

    private static void describe() {
        System.out.println(ManagementFactory.getRuntimeMXBean().getInputArguments());
        System.out.println(new TreeMap<>(System.getenv()).toString().replaceAll(" _=[^,}]*", ""));
        System.out.println(new TreeMap<>(System.getProperties()));
        TreeSet<String> names = new TreeSet<>();
        Thread.getAllStackTraces().keySet().forEach(thread -> names.add(thread.getName()));
        System.out.println(names + " " + THREADS.getThreadCount() + " " + new Thread().getName());
    }

    private static void fill() {
        try {
            while (true) {
                keep(MIB);
            }
        } catch (OutOfMemoryError error) {
            KEPT.clear();
            System.out.println("caught");
        }
    }

    private static void await() throws IOException {
        System.out.println("waiting " + ProcessHandle.current().pid());
        System.in.read();
    }

    private static void trickle() throws IOException, InterruptedException {
        System.out.println("trickling");
        while (System.in.available() == 0) {
            churn(MIB);
            Thread.sleep(10);
        }
    }

    private static void act(String what) throws IOException, InterruptedException {
        switch (what) {
            case "keep":
                keep(64 * MIB);
                break;
            case "little":
                keep(256 * 1024);
                break;
            case "early":
                early();
                break;
            case "chain":
                chain();
                break;
            case "churn":
                churn(512 * MIB);
                break;
            case "garbage":
                churn(24 * MIB);
                break;
            case "mixed":
                mixed();
                break;
            case "direct":
                direct();
                break;
            case "deep":
                descend(3000);
                break;
            case "names":
                \uD835\uDC00();
                break;
            case "workers":
                workers();
                break;
            case "crowd":
                crowd();
                break;
            case "describe":
                describe();
                break;
            case "fill":
                fill();
                break;
            case "spawn":
                new ProcessBuilder("echo", "child").inheritIO().start().waitFor();
                break;
            case "collect":
                System.gc();
                break;
            case "wait":
                await();
                break;
            case "trickle":
                trickle();
                break;
            case "exit":
                System.exit(7);
                break;
            default:
                throw new IllegalArgumentException(what);
        }
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        TreeMap<String, Long> counts = new TreeMap<>();
        for (String what : args) {
            long before = THREADS.getCurrentThreadAllocatedBytes();
            act(what);
            counts.merge(what, THREADS.getCurrentThreadAllocatedBytes() - before, Long::sum);
        }
        counts.put("total", THREADS.getCurrentThreadAllocatedBytes());
        if (!counts.containsKey("describe")) {
            counts.forEach((what, bytes) -> System.out.printf("%s %d%n", what, bytes));
        }
    }
}
