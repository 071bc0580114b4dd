package pertinent.driver;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * The numbers and strings in a class's code, from its class file (The Java Virtual Machine
 * Specification, 4 and 6).
 */
final class Literals {
    /** A longer string is a message, not a value to try. */
    private static final int LONGEST_STRING = 24;

    private static final int BIPUSH = 16;
    private static final int SIPUSH = 17;
    private static final int LDC = 18;
    private static final int LDC_W = 19;
    private static final int LDC2_W = 20;
    private static final int IINC = 132;
    private static final int TABLESWITCH = 170;
    private static final int LOOKUPSWITCH = 171;
    private static final int WIDE = 196;

    private final Set<Long> integers = new TreeSet<>();
    private final Set<Double> floats = new TreeSet<>();
    private final Set<String> strings = new TreeSet<>();

    /**
     * Of the file in hand. A string is the {@code Character} that gives the position of its text.
     */
    private Object[] pool;

    /** Those of a class, and of its ancestors outside the JDK. */
    static Map<String, Object> of(Class<?> type) throws IOException {
        Literals literals = new Literals();
        for (Class<?> each : Accessors.lineage(type)) {
            if (each == type || !Library.has(each)) {
                try (InputStream file =
                        each.getResourceAsStream(
                                "/" + each.getName().replace('.', '/') + ".class")) {
                    if (file != null) {
                        literals.read(
                                new DataInputStream(new ByteArrayInputStream(file.readAllBytes())));
                    }
                }
            }
        }
        return Json.object(
                "integers",
                literals.integers,
                "floats",
                literals.floats,
                "strings",
                literals.strings);
    }

    private void read(DataInputStream file) throws IOException {
        file.skipNBytes(8);
        pool = new Object[file.readUnsignedShort()];
        for (int at = 1; at < pool.length; ) {
            pool[at] = constant(file);
            at += pool[at] instanceof Long || pool[at] instanceof Double ? 2 : 1;
        }
        file.skipNBytes(6);
        file.skipNBytes(2L * file.readUnsignedShort());
        // Fields, then methods, which have one form.
        for (int table = 0; table < 2; table++) {
            for (int members = file.readUnsignedShort(); members > 0; members--) {
                file.skipNBytes(6);
                for (int attributes = file.readUnsignedShort(); attributes > 0; attributes--) {
                    boolean isCode = "Code".equals(pool[file.readUnsignedShort()]);
                    ByteBuffer content = ByteBuffer.wrap(file.readNBytes(file.readInt()));
                    if (isCode) {
                        code(content.slice(8, content.getInt(4)));
                    }
                }
            }
        }
    }

    private static Object constant(DataInputStream file) throws IOException {
        return switch (file.readByte()) {
            case 1 -> file.readUTF();
            case 3 -> file.readInt();
            case 4 -> file.readFloat();
            case 5 -> file.readLong();
            case 6 -> file.readDouble();
            case 8 -> file.readChar();
            case 7, 16, 19, 20 -> file.readNBytes(2);
            case 15 -> file.readNBytes(3);
            default -> file.readNBytes(4);
        };
    }

    private void code(ByteBuffer code) {
        while (code.hasRemaining()) {
            int opcode = Byte.toUnsignedInt(code.get());
            switch (opcode) {
                case 2, 3, 4, 5, 6, 7, 8 -> add(opcode - 3);
                case BIPUSH -> add(code.get());
                case SIPUSH -> add(code.getShort());
                case LDC -> add(pool[Byte.toUnsignedInt(code.get())]);
                case LDC_W, LDC2_W -> add(pool[code.getChar()]);
                case TABLESWITCH, LOOKUPSWITCH -> cases(code, opcode == TABLESWITCH);
                case WIDE -> skip(code, Byte.toUnsignedInt(code.get()) == IINC ? 4 : 2);
                default -> skip(code, operandBytes(opcode));
            }
        }
    }

    private static void skip(ByteBuffer code, int bytes) {
        code.position(code.position() + bytes);
    }

    private static int operandBytes(int opcode) {
        return switch (opcode) {
            case 21, 22, 23, 24, 25, 54, 55, 56, 57, 58, 169, 188 -> 1;
            case IINC, 178, 179, 180, 181, 182, 183, 184, 187, 189, 192, 193, 198, 199 -> 2;
            case 197 -> 3;
            case 185, 186, 200, 201 -> 4;
            default -> opcode >= 153 && opcode <= 168 ? 2 : 0;
        };
    }

    private void cases(ByteBuffer code, boolean isTable) {
        skip(code, (-code.position() & 3) + 4);
        if (isTable) {
            int low = code.getInt();
            int high = code.getInt();
            for (long each = low; each <= high; each++) {
                add(each);
                skip(code, 4);
            }
        } else {
            for (int left = code.getInt(); left > 0; left--) {
                add(code.getInt());
                skip(code, 4);
            }
        }
    }

    private void add(Object constant) {
        if (constant instanceof Character position) {
            String text = (String) pool[position];
            if (text.length() <= LONGEST_STRING && text.equals(Exceptions.wellFormed(text))) {
                strings.add(text);
            }
        } else if (constant instanceof Double || constant instanceof Float) {
            floats.add(Double.valueOf(constant.toString()));
            floats.removeIf(each -> !Double.isFinite(each));
        } else if (constant instanceof Number number) {
            integers.add(number.longValue());
        }
    }
}
