package pertinent.driver;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;

/**
 * Performs calls on Java code for pertinent, and reports what happened. It never judges.
 *
 * <p>The protocol is in docs/protocol.md. Only the JDK is used, from version 17 on. The program is
 * on the class path, and so is the folder for compiled bindings, which is the first argument. Java
 * cannot move a descriptor, so whoever starts the driver moves the channel, and gives its two
 * descriptors as further arguments.
 */
public final class Main {
    private Main() {}

    /** Answers requests until they end. */
    public static void main(String[] arguments) throws IOException {
        Channel channel = openChannel(arguments);
        // The program reads nothing, and all that it prints goes to standard error.
        System.setIn(InputStream.nullInputStream());
        System.setOut(System.err);

        Driver driver = new Driver(channel, Path.of(arguments[0]));
        while (true) {
            driver.serve(channel.receive());
        }
    }

    /** The channel is on the descriptors that the arguments give, or else on the standard ones. */
    private static Channel openChannel(String[] arguments) throws IOException {
        if (arguments.length < 3) {
            return new Channel(
                    new FileInputStream(FileDescriptor.in),
                    new FileOutputStream(FileDescriptor.out));
        }
        return new Channel(
                new FileInputStream("/dev/fd/" + arguments[1]),
                new FileOutputStream("/dev/fd/" + arguments[2]));
    }
}
