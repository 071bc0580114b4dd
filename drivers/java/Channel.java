package pertinent.driver;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;

/** The lines of JSON that pass between pertinent and the driver. */
final class Channel {
    private final BufferedReader input;
    private final OutputStream output;

    Channel(InputStream input, OutputStream output) {
        this.input = new BufferedReader(new InputStreamReader(input, StandardCharsets.UTF_8));
        this.output = output;
    }

    /**
     * The next message. When there are no more, the process ends, even if the program has left
     * threads running.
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

    /** Sends a message, after any exchange that another thread is having through {@link #ask}. */
    synchronized void send(Object message) {
        try {
            output.write((new Json(message) + "\n").getBytes(StandardCharsets.US_ASCII));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** Sends a stub's question, and waits for the answer. Any thread of the program may do so. */
    synchronized Json ask(Object message) {
        send(message);
        return receive();
    }
}
