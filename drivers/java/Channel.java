package pertinent.driver;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;

/** The lines that pass between pertinent and the driver. */
final class Channel {
    private final BufferedReader input;
    private final OutputStream output;

    Channel(InputStream input, OutputStream output) {
        this.input = new BufferedReader(new InputStreamReader(input, StandardCharsets.UTF_8));
        this.output = output;
    }

    /**
     * The next message. When there are no more, the process ends, whatever threads the program has
     * left.
     */
    Json receive() {
        try {
            String line = input.readLine();
            if (line == null) {
                System.exit(0);
            }
            return Json.parse(line);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** Waits for any exchange that a thread of the program is having with {@link #ask}. */
    synchronized void send(Object message) {
        try {
            output.write((new Json(message) + "\n").getBytes(StandardCharsets.US_ASCII));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    synchronized Json ask(Object message) {
        send(message);
        return receive();
    }
}
