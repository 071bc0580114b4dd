package pertinent.driver;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.zip.CRC32;

/**
 * Keeps compiled bindings on the disk, each with the answer to the {@code define} request that it
 * came from.
 *
 * <p>The folder is for one version of the program. Every file appears whole, and an answer is
 * stored after its classes, so several drivers can share the folder.
 */
record Cache(Path folder) {
    /** The name of the class for a request, which holds a hash of the request. */
    String name(String request) {
        // Two cheap hashes are joined, since a message digest would take longer to load than the
        // driver does.
        CRC32 checksum = new CRC32();
        checksum.update(request.getBytes(StandardCharsets.UTF_8));
        long highHalf = checksum.getValue() << Integer.SIZE;
        long lowHalf = Integer.toUnsignedLong(request.hashCode());
        return "Binding" + Long.toHexString(highHalf | lowHalf);
    }

    /** The stored answer for the class of this name, or null if that has not been compiled. */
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
        Files.createDirectories(file.getParent());

        Path draft = file.resolveSibling(ProcessHandle.current().pid() + ".part");
        Files.write(draft, content);
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }
}
