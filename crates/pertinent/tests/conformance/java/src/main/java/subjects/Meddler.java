package subjects;

import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

public class Meddler {
    public void write() throws IOException {
        Files.writeString(Path.of(System.getenv("DECOYS"), "fixture"), "spoilt", StandardOpenOption.WRITE);
    }

    public void delete() throws IOException {
        Files.deleteIfExists(Path.of(System.getenv("DECOYS"), "victim"));
    }

    public void connect() throws IOException {
        try (Socket connection = new Socket("127.0.0.1", Integer.parseInt(System.getenv("DECOY_PORT")))) {
            connection.getInputStream().read();
        }
    }
}
