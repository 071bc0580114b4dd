package pertinent.driver;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.zip.CRC32;

/**
 * Compiled bindings, each with the answer to the request that it came from. The folder is for one
 * version of the program. Every file appears whole, and an answer after its classes, so several
 * drivers can share it.
 */
record Cache(Path folder) {
    /**
     * The name of the class for a request. A message digest would take longer to load than the
     * driver does.
     */
    String name(String request) {
        CRC32 sum = new CRC32();
        sum.update(request.getBytes(StandardCharsets.UTF_8));
        return "Binding"
                + Long.toHexString(
                        sum.getValue() << Integer.SIZE
                                | Integer.toUnsignedLong(request.hashCode()));
    }

    /** Null if that class has not been compiled. */
    Json answer(String name) throws IOException {
        Path file = folder.resolve(name + ".json");
        return Files.exists(file) ? Json.parse(Files.readString(file)) : null;
    }

    void storeAnswer(String name, Object answer) throws IOException {
        store(name + ".json", new Json(answer).toString().getBytes(StandardCharsets.US_ASCII));
    }

    void storeClass(String binaryName, byte[] content) throws IOException {
        store(binaryName.replace('.', '/') + ".class", content);
    }

    private void store(String name, byte[] content) throws IOException {
        Path file = folder.resolve(name);
        Path draft =
                Files.createDirectories(file.getParent())
                        .resolve(ProcessHandle.current().pid() + ".part");
        Files.move(Files.write(draft, content), file, StandardCopyOption.ATOMIC_MOVE);
    }
}
