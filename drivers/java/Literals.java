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
 * The numbers and strings in a class's code, which exploring tries as arguments. They are read from
 * its class file (The Java Virtual Machine Specification, chapters 4 and 6).
 */
final class Literals {
    /** A longer string is a message, not a value to try. */
    private static final int LONGEST_STRING = 24;

    // The tags of the constant pool.
    private static final int UTF8 = 1;
    private static final int INTEGER = 3;
    private static final int FLOAT = 4;
    private static final int LONG = 5;
    private static final int DOUBLE = 6;
    private static final int CLASS = 7;
    private static final int STRING = 8;
    private static final int METHOD_HANDLE = 15;
    private static final int METHOD_TYPE = 16;
    private static final int MODULE = 19;
    private static final int PACKAGE = 20;

    // The opcodes that have a literal, or whose length varies.
    private static final int ICONST_M1 = 2;
    private static final int ICONST_0 = 3;
    private static final int ICONST_5 = 8;
    private static final int BIPUSH = 16;
    private static final int SIPUSH = 17;
    private static final int LDC = 18;
    private static final int LDC_W = 19;
    private static final int LDC2_W = 20;
    private static final int IINC = 132;
    private static final int TABLESWITCH = 170;
    private static final int LOOKUPSWITCH = 171;
    private static final int WIDE = 196;

    // The opcodes between these two are the jumps with an offset of two bytes.
    private static final int IFEQ = 153;
    private static final int JSR = 168;

    private final Set<Long> integers = new TreeSet<>();
    private final Set<Double> floats = new TreeSet<>();
    private final Set<String> strings = new TreeSet<>();

    /** The constant pool of the file in hand. */
    private Object[] pool;

    /** A string in the pool, which has its text at another position. */
    private record StringConstant(int textPosition) {}

    /** The keys of the answer to {@code survey}, for a class and its ancestors outside the JDK. */
    static Map<String, Object> of(Class<?> type) throws IOException {
        Literals literals = new Literals();
        for (Class<?> ancestor : Accessors.lineage(type)) {
            if (ancestor == type || !Library.has(ancestor)) {
                literals.readClass(ancestor);
            }
        }
        return Json.object(
                "integers", literals.integers,
                "floats", literals.floats,
                "strings", literals.strings);
    }

    private void readClass(Class<?> type) throws IOException {
        String path = "/" + type.getName().replace('.', '/') + ".class";
        try (InputStream file = type.getResourceAsStream(path)) {
            if (file != null) {
                readFile(new DataInputStream(new ByteArrayInputStream(file.readAllBytes())));
            }
        }
    }

    private void readFile(DataInputStream file) throws IOException {
        // The magic number and the version.
        file.skipNBytes(8);

        pool = new Object[file.readUnsignedShort()];
        int position = 1;
        while (position < pool.length) {
            Object constant = readConstant(file);
            pool[position] = constant;
            position += constant instanceof Long || constant instanceof Double ? 2 : 1;
        }

        // The flags, the class and its superclass, then the interfaces.
        file.skipNBytes(6);
        file.skipNBytes(2L * file.readUnsignedShort());

        // The fields, then the methods, which have the same form.
        readMembers(file);
        readMembers(file);
    }

    /** An entry of the pool. One that is no literal is given as its bytes. */
    private static Object readConstant(DataInputStream file) throws IOException {
        return switch (file.readByte()) {
            case UTF8 -> file.readUTF();
            case INTEGER -> file.readInt();
            case FLOAT -> file.readFloat();
            case LONG -> file.readLong();
            case DOUBLE -> file.readDouble();
            case STRING -> new StringConstant(file.readUnsignedShort());
            case CLASS, METHOD_TYPE, MODULE, PACKAGE -> file.readNBytes(2);
            case METHOD_HANDLE -> file.readNBytes(3);
            default -> file.readNBytes(4);
        };
    }

    private void readMembers(DataInputStream file) throws IOException {
        for (int members = file.readUnsignedShort(); members > 0; members--) {
            // The flags, the name and the descriptor.
            file.skipNBytes(6);
            for (int attributes = file.readUnsignedShort(); attributes > 0; attributes--) {
                boolean isCode = "Code".equals(pool[file.readUnsignedShort()]);
                ByteBuffer content = ByteBuffer.wrap(file.readNBytes(file.readInt()));
                if (isCode) {
                    // Two sizes of two bytes come first, then the length of the code.
                    readCode(content.slice(8, content.getInt(4)));
                }
            }
        }
    }

    private void readCode(ByteBuffer code) {
        while (code.hasRemaining()) {
            int opcode = Byte.toUnsignedInt(code.get());
            if (opcode >= ICONST_M1 && opcode <= ICONST_5) {
                add(opcode - ICONST_0);
                continue;
            }
            switch (opcode) {
                case BIPUSH -> add(code.get());
                case SIPUSH -> add(code.getShort());
                case LDC -> add(pool[Byte.toUnsignedInt(code.get())]);
                case LDC_W, LDC2_W -> add(pool[Short.toUnsignedInt(code.getShort())]);
                case TABLESWITCH -> readTableSwitch(code);
                case LOOKUPSWITCH -> readLookupSwitch(code);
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
            // Loads and stores of a variable, ret and newarray.
            case 21, 22, 23, 24, 25, 54, 55, 56, 57, 58, 169, 188 -> 1;
            // Uses of a field, a method or a class, and the jumps on null.
            case IINC, 178, 179, 180, 181, 182, 183, 184, 187, 189, 192, 193, 198, 199 -> 2;
            // multianewarray.
            case 197 -> 3;
            // invokeinterface, invokedynamic and the wide jumps.
            case 185, 186, 200, 201 -> 4;
            default -> opcode >= IFEQ && opcode <= JSR ? 2 : 0;
        };
    }

    /** A switch starts with padding to a multiple of four bytes, and the jump for its default. */
    private static void skipStartOfSwitch(ByteBuffer code) {
        skip(code, Math.floorMod(-code.position(), 4) + Integer.BYTES);
    }

    private void readTableSwitch(ByteBuffer code) {
        skipStartOfSwitch(code);
        int low = code.getInt();
        int high = code.getInt();
        for (long label = low; label <= high; label++) {
            add(label);
            skip(code, Integer.BYTES);
        }
    }

    private void readLookupSwitch(ByteBuffer code) {
        skipStartOfSwitch(code);
        for (int cases = code.getInt(); cases > 0; cases--) {
            add(code.getInt());
            skip(code, Integer.BYTES);
        }
    }

    private void add(Object constant) {
        if (constant instanceof StringConstant string) {
            String text = (String) pool[string.textPosition()];
            if (text.length() <= LONGEST_STRING && text.equals(Exceptions.wellFormed(text))) {
                strings.add(text);
            }
        } else if (constant instanceof Double || constant instanceof Float) {
            // By way of its text, 0.1f becomes 0.1 and not 0.10000000149011612.
            double number = Double.parseDouble(constant.toString());
            if (Double.isFinite(number)) {
                floats.add(number);
            }
        } else if (constant instanceof Number number) {
            integers.add(number.longValue());
        }
    }
}
