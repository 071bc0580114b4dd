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
import java.util.Objects;

/**
 * The explored class, the types that its parameters need, and the operations of them all.
 *
 * <p>Types and operations are known by their positions, which are the same in every process. The
 * explored class has position 0. A <em>creation</em> is an operation that gives a new object of its
 * owner: a constructor, or a static method or field.
 */
final class Catalog {
    // Each type brings the types of its own parameters, and takes calls away from the explored
    // class. These bound how far from that class a type may be, and how many there are.
    private static final int DEEPEST = 3;
    private static final int MOST_TYPES = 40;
    private static final int MOST_IMPLEMENTATIONS = 6;

    final Class<?> subject;
    final List<Entry> types = new ArrayList<>();
    final List<Operation> operations = new ArrayList<>();

    /** Each operation as the answer to {@code survey} has it. */
    private final List<Object> described = new ArrayList<>();

    private final Scope scope;
    private final Spelling spelling;
    private final Members members;
    private final Constants constants;
    private final Kinds kinds = new Kinds(this);
    private final Map<Class<?>, Integer> positions = new HashMap<>();

    /** Null until they are needed, since finding them loads them all. */
    private List<Class<?>> projectClasses;

    /** That of the type whose operations are being listed. */
    private int depth;

    /**
     * A type.
     *
     * @param isMade whether it has operations. Otherwise it has only its constants
     * @param depth how many parameters lead to it from the explored class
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

        addType(new Entry(subject, List.of(), true, 0));
        // The list grows as parameters are described.
        for (int position = 0; position < types.size(); position++) {
            Entry entry = types.get(position);
            depth = entry.depth();
            if (entry.isMade()) {
                addOperationsOf(entry.type());
            }
        }
    }

    private int addType(Entry entry) {
        int position = types.size();
        if (entry.isMade() || entry.type().isEnum()) {
            positions.put(entry.type(), position);
        }
        types.add(entry);
        return position;
    }

    private void addOperationsOf(Class<?> type) throws IOException {
        List<Operation> found = type == subject ? operationsOfSubject() : operationsOfNeeded(type);
        for (Operation operation : found) {
            add(operation);
        }
    }

    private List<Operation> operationsOfNeeded(Class<?> type) {
        List<Operation> found = new ArrayList<>(members.creations(type, type));
        // Nothing is to be learnt from the methods of the JDK's values.
        if (!Library.has(type)) {
            found.addAll(members.others(type));
        }
        found.removeIf(operation -> "static".equals(operation.role));
        found.removeIf(
                operation ->
                        operation.member instanceof Method method && Protocols.isOfObject(method));
        return found;
    }

    private List<Operation> operationsOfSubject() throws IOException {
        List<Operation> found = new ArrayList<>(members.creations(subject, subject));
        for (Class<?> implementation : implementations(subject)) {
            found.addAll(members.creations(implementation, subject));
        }
        found.replaceAll(
                creation -> Protocols.isCopyConstructor(creation) ? asCopy(creation) : creation);

        // A shared object that can change would carry one sequence's calls into the next.
        if (isImmutable(subject)) {
            for (Field field : constants.fields(subject)) {
                found.add(new Operation("create", subject, field));
            }
        }

        for (Operation operation : members.others(subject)) {
            if (Protocols.isByIdentity(operation)) {
                continue;
            }
            operation.protocol = Protocols.of(operation);
            // A builder that a static method gives is listed, so that its methods are called.
            if (!operation.hasReceiver() && isBuilder(operation.result.raw())) {
                listedPosition(operation.result.raw());
            }
            found.add(operation);
        }
        return found;
    }

    /** A copy constructor as a method of the object that it copies. */
    private Operation asCopy(Operation constructor) {
        Operation copy = new Operation("method", subject, constructor.member);
        copy.parameters.clear();
        copy.protocol = "copy";
        return copy;
    }

    private static boolean isImmutable(Class<?> type) {
        return type.isEnum()
                || Accessors.lineage(type).stream()
                        .flatMap(ancestor -> Arrays.stream(ancestor.getDeclaredFields()))
                        .noneMatch(Catalog::isMutableState);
    }

    private static boolean isMutableState(Field field) {
        int modifiers = field.getModifiers();
        boolean holdsPlainValue = field.getType().isPrimitive() || field.getType() == String.class;
        return !Modifier.isStatic(modifiers) && !(Modifier.isFinal(modifiers) && holdsPlainValue);
    }

    /** Does some method of its objects give an object of the explored class? */
    private boolean isBuilder(Class<?> type) {
        return !Library.has(type)
                && Arrays.stream(type.getMethods())
                        .filter(method -> !Modifier.isStatic(method.getModifiers()))
                        .anyMatch(method -> method.getReturnType() == subject);
    }

    /**
     * Lists an operation. If one of its arguments could only be null, it is left out, unless it
     * creates an object of the explored class.
     */
    void add(Operation operation) {
        boolean isCreation = "create".equals(operation.role);
        // An order compares objects of the explored class, but `equals` takes anything.
        boolean takesSubject = operation.protocol != null && !"equals".equals(operation.protocol);

        List<Object> parameters = new ArrayList<>();
        for (JavaType type : operation.parameters) {
            Object kind = takesSubject ? Kinds.object(0) : kinds.ofParameter(type);
            if (kind == null && !(isCreation && operation.owner == subject)) {
                return;
            }
            String name = operation.parameterName(parameters.size());
            parameters.add(Json.object("name", name, "type", kind == null ? Kinds.NULL : kind));
            // Naming a class now gets it an import.
            spelling.name(type.raw());
        }
        spelling.name(spelling.nearestNamed(operation.member.getDeclaringClass()));

        Integer owner = positions.get(operation.owner);
        Object result = isCreation ? Kinds.object(owner) : kinds.ofResult(operation.result);
        operations.add(operation);
        described.add(
                Json.object(
                        "name",
                        operation.name(),
                        "owner",
                        owner,
                        "role",
                        operation.role,
                        "signature",
                        operation.signature(subject),
                        "parameters",
                        parameters,
                        "result",
                        result,
                        "call",
                        operation.callInBinding(spelling),
                        "observer",
                        Protocols.isObserver(operation),
                        "protocol",
                        operation.protocol));
    }

    /** The keys {@code types} and {@code operations} of the answer to {@code survey}. */
    Map<String, Object> describe() {
        List<Object> listed = new ArrayList<>();
        for (Entry entry : types) {
            String name = spelling.name(entry.type());
            listed.add(Json.object("name", name, "constants", sourcesOf(entry.constants())));
        }
        return Json.object("types", listed, "operations", described);
    }

    private static List<String> sourcesOf(List<Constants.Constant> constants) {
        return constants.stream().map(Constants.Constant::source).toList();
    }

    /**
     * The positions of the types whose objects can be passed as this one. They are added if they
     * are new.
     */
    List<Integer> providersOf(JavaType type) {
        Class<?> raw = type.raw();
        if (raw == subject) {
            return List.of(0);
        } else if (!spelling.canName(raw)) {
            return List.of();
        }

        List<Integer> providers = new ArrayList<>();
        List<Constants.Constant> functions = constants.functions(type);
        if (!functions.isEmpty()) {
            providers.add(positionOfFunctions(raw, functions));
        }
        providers.add(listedPosition(raw));
        for (Class<?> implementation : implementations(raw)) {
            providers.add(listedPosition(implementation));
        }
        providers.removeIf(Objects::isNull);
        return providers;
    }

    /**
     * One interface has different functions for different type arguments, and an entry for each.
     */
    private int positionOfFunctions(Class<?> type, List<Constants.Constant> functions) {
        List<String> sources = sourcesOf(functions);
        for (int position = 0; position < types.size(); position++) {
            if (sourcesOf(types.get(position).constants()).equals(sources)) {
                return position;
            }
        }
        return addType(new Entry(type, functions, false, depth + 1));
    }

    /** Lists a type if it is new. Null if there is no way to get an object of it, or no room. */
    private Integer listedPosition(Class<?> type) {
        if (positions.containsKey(type)) {
            return positions.get(type);
        } else if (!spelling.canName(type) || !Library.isHarmless(type)) {
            return null;
        } else if (type.isEnum()) {
            return addType(new Entry(type, constants.members(type), false, depth + 1));
        } else if (depth >= DEEPEST || types.size() >= MOST_TYPES || !canMake(type)) {
            return null;
        }
        List<Constants.Constant> values = Library.has(type) ? constants.members(type) : List.of();
        return addType(new Entry(type, values, true, depth + 1));
    }

    private boolean canMake(Class<?> type) {
        try {
            if (members.creations(type, type).isEmpty() && !isBuilder(type)) {
                return false;
            }
            // Its other members will be listed too, which must not fail then.
            members.others(type);
            return true;
        } catch (LinkageError | TypeNotPresentException missing) {
            // It needs a library that is not on the path, which the explored class may well do
            // without.
            return false;
        }
    }

    /** The position of a class, or null if it is not listed. */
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

    /** For an abstract type, some classes that implement it. */
    private List<Class<?>> implementations(Class<?> type) {
        if (!isAbstract(type)) {
            return List.of();
        }
        return candidatesFor(type).stream()
                .filter(candidate -> type.isAssignableFrom(candidate) && candidate != type)
                .filter(candidate -> spelling.canName(candidate) && Library.isHarmless(candidate))
                .filter(candidate -> !isAbstract(candidate))
                .limit(MOST_IMPLEMENTATIONS)
                .toList();
    }

    /** An enumeration whose members have bodies is abstract only in name. */
    private static boolean isAbstract(Class<?> type) {
        return Modifier.isAbstract(type.getModifiers()) && !type.isEnum();
    }

    /** A type of the JDK's is implemented by the JDK's classes, and any other by the project's. */
    private List<Class<?>> candidatesFor(Class<?> type) {
        if (Library.has(type)) {
            return Library.IMPLEMENTATIONS;
        }
        if (projectClasses == null) {
            projectClasses = ClassPath.ownClasses(scope);
        }
        return type.isSealed() ? List.of(type.getPermittedSubclasses()) : projectClasses;
    }
}
