package pertinent.driver;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The explored class, the types that it needs, and the operations of them all, each at a fixed
 * position.
 */
final class Catalog {
    /** How far from the class a type may be and still have creations. */
    private static final int DEEPEST = 3;

    private static final int MOST_TYPES = 40;
    private static final int MOST_IMPLEMENTATIONS = 6;

    final Class<?> subject;
    final List<Entry> types = new ArrayList<>();
    final List<Operation> operations = new ArrayList<>();

    private final List<Object> described = new ArrayList<>();
    private final Scope scope;
    private final Spelling spelling;
    private final Members members;
    private final Constants constants;
    private final Kinds kinds = new Kinds(this);
    private final Map<Class<?>, Integer> positions = new HashMap<>();
    private List<Class<?>> own;

    /** Of the type whose operations are being listed. */
    private int depth;

    /**
     * A type is made by its creations if it {@code isMade}. Otherwise it has only its constants.
     */
    record Entry(Class<?> type, List<Constants.Constant> constants, boolean isMade, int depth) {}

    Catalog(Class<?> subject, Scope scope, Spelling spelling) throws IOException {
        this.scope = scope;
        this.subject = subject;
        this.spelling = spelling;
        members = new Members(spelling);
        constants = new Constants(spelling);
        if (!spelling.canName(subject)) {
            throw new SetUpError(
                    "`" + subject.getName() + "` is hidden, so no other code can call it");
        }
        add(new Entry(subject, List.of(), true, 0));
        // The list grows as parameters are described.
        for (int at = 0; at < types.size(); at++) {
            depth = types.get(at).depth();
            for (Operation operation :
                    types.get(at).isMade()
                            ? operationsOf(types.get(at).type())
                            : List.<Operation>of()) {
                add(operation);
            }
        }
    }

    private int add(Entry entry) {
        if (entry.isMade() || entry.type().isEnum()) {
            positions.put(entry.type(), types.size());
        }
        types.add(entry);
        return types.size() - 1;
    }

    private List<Operation> operationsOf(Class<?> type) throws IOException {
        List<Operation> all = new ArrayList<>(members.creations(type, type));
        if (type != subject) {
            // Nothing is to be learnt from the methods of the JDK's values.
            all.addAll(Library.has(type) ? List.of() : members.others(type));
            all.removeIf(
                    each ->
                            "static".equals(each.role)
                                    || each.member instanceof Method method
                                            && Protocols.isOfObject(method));
            return all;
        }
        for (Class<?> each : implementations(type)) {
            all.addAll(members.creations(each, type));
        }
        for (Operation each : List.copyOf(all)) {
            if (Protocols.isCopyConstructor(each)) {
                Operation copy = new Operation("method", type, each.member);
                copy.parameters.clear();
                copy.protocol = "copy";
                all.set(all.indexOf(each), copy);
            }
        }
        // A shared object that can change would carry one sequence's calls into the next.
        for (Field field : isFrozen(type) ? constants.fields(type) : List.<Field>of()) {
            all.add(new Operation("create", type, field));
        }
        for (Operation each : members.others(type)) {
            if (!Protocols.isByIdentity(each)) {
                each.protocol = Protocols.of(each);
                addBuilder(each);
                all.add(each);
            }
        }
        return all;
    }

    private static boolean isFrozen(Class<?> type) {
        return type.isEnum()
                || Accessors.lineage(type).stream()
                        .flatMap(each -> Arrays.stream(each.getDeclaredFields()))
                        .filter(each -> !Modifier.isStatic(each.getModifiers()))
                        .allMatch(
                                each ->
                                        Modifier.isFinal(each.getModifiers())
                                                && (each.getType().isPrimitive()
                                                        || each.getType() == String.class));
    }

    /**
     * Lists the builder of the class that a static method gives, so that the builder's methods are
     * called.
     */
    private void addBuilder(Operation operation) {
        if (!operation.hasReceiver() && isBuilder(operation.result.raw())) {
            position(operation.result.raw());
        }
    }

    private boolean isBuilder(Class<?> type) {
        return !Library.has(type)
                && Arrays.stream(type.getMethods())
                        .anyMatch(
                                each ->
                                        each.getReturnType() == subject
                                                && !Modifier.isStatic(each.getModifiers()));
    }

    /**
     * Lists an operation, unless one of its arguments could only be null and it is not needed to
     * get an object.
     */
    void add(Operation operation) {
        List<Object> parameters = new ArrayList<>();
        for (JavaType type : operation.parameters) {
            Object kind =
                    operation.protocol == null || "equals".equals(operation.protocol)
                            ? kinds.ofParameter(type)
                            : Kinds.object(0);
            if (kind == null && !("create".equals(operation.role) && operation.owner == subject)) {
                return;
            }
            parameters.add(
                    Json.object(
                            "name",
                            operation.parameterName(parameters.size()),
                            "type",
                            kind == null ? Kinds.NULL : kind,
                            "optional",
                            false,
                            "named",
                            false));
            spelling.name(type.raw());
        }
        spelling.name(spelling.nearest(operation.member.getDeclaringClass()));
        operations.add(operation);
        described.add(
                Json.object(
                        "name", operation.name(),
                        "owner", positions.get(operation.owner),
                        "role", operation.role,
                        "signature", operation.signature(subject),
                        "parameters", parameters,
                        "result",
                                "create".equals(operation.role)
                                        ? Kinds.object(positions.get(operation.owner))
                                        : kinds.ofResult(operation.result),
                        "call", operation.call(spelling),
                        "observer", Protocols.isObserver(operation),
                        "protocol", operation.protocol));
    }

    Map<String, Object> describe() {
        List<Object> listed = new ArrayList<>();
        for (Entry entry : types) {
            List<String> sources =
                    entry.constants().stream().map(Constants.Constant::source).toList();
            listed.add(Json.object("name", spelling.name(entry.type()), "constants", sources));
        }
        return Json.object("types", listed, "operations", described);
    }

    /**
     * The positions of the types whose objects can be passed as this one. They are added if they
     * are new.
     */
    List<Integer> sources(JavaType type) {
        List<Integer> all = new ArrayList<>();
        if (!spelling.canName(type.raw())) {
            return all;
        }
        List<Constants.Constant> functions =
                type.raw() == subject ? List.of() : constants.functions(type);
        if (!functions.isEmpty()) {
            all.add(functionsAt(type.raw(), functions));
        }
        all.add(position(type.raw()));
        for (Class<?> each :
                type.raw() == subject ? List.<Class<?>>of() : implementations(type.raw())) {
            all.add(position(each));
        }
        all.removeIf(each -> each == null);
        return all;
    }

    /** One interface has different functions for different type arguments. */
    private int functionsAt(Class<?> type, List<Constants.Constant> functions) {
        List<String> sources = functions.stream().map(Constants.Constant::source).toList();
        for (int at = 0; at < types.size(); at++) {
            if (types.get(at).constants().stream()
                    .map(Constants.Constant::source)
                    .toList()
                    .equals(sources)) {
                return at;
            }
        }
        return add(new Entry(type, functions, false, depth + 1));
    }

    /** Null if there is no way to get an object of it. */
    private Integer position(Class<?> type) {
        if (positions.containsKey(type) || !spelling.canName(type) || !Library.isHarmless(type)) {
            return positions.get(type);
        }
        if (type.isEnum()) {
            return add(new Entry(type, constants.members(type), false, depth + 1));
        }
        try {
            if (depth >= DEEPEST
                    || types.size() >= MOST_TYPES
                    || members.creations(type, type).isEmpty() && !isBuilder(type)) {
                return null;
            }
            members.others(type);
        } catch (LinkageError | TypeNotPresentException missing) {
            // It needs a library that is not on the path, which the explored class may well do
            // without.
            return null;
        }
        return add(
                new Entry(
                        type,
                        Library.has(type) ? constants.members(type) : List.of(),
                        true,
                        depth + 1));
    }

    /** Null if it is not listed. */
    Integer known(Class<?> type) {
        return positions.get(type);
    }

    /** The position of the type that an object is explored as, or null. */
    Integer typeOf(Object value) {
        if (subject.isInstance(value)) {
            return 0;
        }
        for (Class<?> type : Accessors.lineage(value.getClass())) {
            if (positions.containsKey(type) && !type.isEnum()) {
                return positions.get(type);
            }
        }
        return null;
    }

    /**
     * For an abstract type, the classes that implement it: the project's own, or for one of the
     * JDK's, the JDK's.
     */
    private List<Class<?>> implementations(Class<?> type) {
        if (!Modifier.isAbstract(type.getModifiers()) || type.isEnum()) {
            return List.of();
        } else if (own == null && !Library.has(type)) {
            own = ClassPath.ownClasses(scope);
        }
        List<Class<?>> permitted = type.isSealed() ? List.of(type.getPermittedSubclasses()) : own;
        return (Library.has(type) ? Library.IMPLEMENTATIONS : permitted)
                .stream()
                        .filter(each -> type.isAssignableFrom(each) && each != type)
                        .filter(each -> spelling.canName(each) && Library.isHarmless(each))
                        .filter(each -> !Modifier.isAbstract(each.getModifiers()) || each.isEnum())
                        .limit(MOST_IMPLEMENTATIONS)
                        .toList();
    }
}
