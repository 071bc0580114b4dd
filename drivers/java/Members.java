package pertinent.driver;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.TypeVariable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Lists the operations that {@code explore} may call on a class, in a fixed order.
 *
 * <p>Those are the public members. A class that is not public, or that has nothing public to call,
 * also offers what its package can call. Other members may rightly assume things of their callers,
 * so exploring leaves them alone. A member is left out too if a regression test could not spell a
 * call of it.
 */
record Members(Spelling spelling) {
    /**
     * The constructors and static factories of a class, as creations of {@code owner}, which is
     * that class or a supertype of it.
     */
    List<Operation> creations(Class<?> type, Class<?> owner) {
        List<Operation> creations = new ArrayList<>();
        boolean isInner = type.isMemberClass() && !Modifier.isStatic(type.getModifiers());
        if (!Modifier.isAbstract(type.getModifiers()) && !isInner) {
            for (Constructor<?> constructor : sorted(type.getDeclaredConstructors())) {
                creations.add(new Operation("create", owner, constructor));
            }
        }

        for (Method method : sorted(type.getDeclaredMethods())) {
            if (isStatic(method) && type.isAssignableFrom(method.getReturnType())) {
                creations.add(new Operation("create", owner, method));
            }
        }
        return offered(creations, type);
    }

    /** The methods and fields of a class, and its static methods that create nothing. */
    List<Operation> others(Class<?> type) {
        // The nearest declaration of a signature comes first, and hides the rest.
        Map<String, Operation> bySignature = new LinkedHashMap<>();
        for (Class<?> declaring : Accessors.lineage(type)) {
            for (Method method : sorted(declaring.getDeclaredMethods())) {
                if (isListed(method, type)) {
                    Operation operation =
                            new Operation(isStatic(method) ? "static" : "method", type, method);
                    bySignature.putIfAbsent(method.getName() + erased(operation), operation);
                }
            }
            for (Field field : declaring.getDeclaredFields()) {
                addField(field, type, bySignature);
            }
        }
        return offered(List.copyOf(bySignature.values()), type);
    }

    private static boolean isStatic(Member member) {
        return Modifier.isStatic(member.getModifiers());
    }

    /** Whether a method that a class declares or inherits belongs among its {@link #others}. */
    private static boolean isListed(Method method, Class<?> type) {
        if (method.isSynthetic()) {
            return false;
        }
        if (isStatic(method)) {
            boolean isFactory = type.isAssignableFrom(method.getReturnType());
            return method.getDeclaringClass() == type
                    && !isFactory
                    && !"main".equals(method.getName());
        }
        return method.getDeclaringClass() != Object.class || Protocols.isOfObject(method);
    }

    /** Adds the reading of a field, and the writing of one that is public and not final. */
    private static void addField(Field field, Class<?> type, Map<String, Operation> bySignature) {
        if (isStatic(field) || bySignature.containsKey(field.getName())) {
            return;
        }
        bySignature.put(field.getName(), new Operation("read", type, field));
        if (Modifier.isPublic(field.getModifiers()) && !Modifier.isFinal(field.getModifiers())) {
            bySignature.put(field.getName() + "=", new Operation("write", type, field));
        }
    }

    /** Reflection gives members in no fixed order. */
    private static <T extends Executable> List<T> sorted(T[] members) {
        Comparator<Executable> order =
                Comparator.comparing(Executable::getName)
                        .thenComparing(Executable::getParameterCount)
                        .thenComparing(Executable::toString);
        return Arrays.stream(members).sorted(order).toList();
    }

    /** The classes of an operation's parameters. */
    private static List<Class<?>> erased(Operation operation) {
        return operation.parameters.stream().<Class<?>>map(JavaType::raw).toList();
    }

    /** Keeps the operations that can be both called and spelt, and prepares them for that. */
    private List<Operation> offered(List<Operation> candidates, Class<?> type) {
        boolean offersPackageMembers =
                !Modifier.isPublic(type.getModifiers()) || hasNothingPublic(type);

        List<Operation> offered = new ArrayList<>();
        for (Operation operation : candidates) {
            if (isVisible(operation.member, offersPackageMembers)
                    && !Library.isUnsteady(operation.member, operation.parameters.size())
                    && erased(operation).stream().allMatch(spelling::canName)
                    && canCast(operation.member)
                    && makeAccessible(operation)) {
                markExact(operation, type);
                offered.add(operation);
            }
        }
        return offered;
    }

    private static boolean hasNothingPublic(Class<?> type) {
        return Arrays.stream(type.getMethods())
                        .allMatch(method -> method.getDeclaringClass() == Object.class)
                && type.getFields().length == 0;
    }

    private boolean isVisible(Member member, boolean offersPackageMembers) {
        int modifiers = member.getModifiers();
        if (member.isSynthetic()
                || Modifier.isPrivate(modifiers)
                || Modifier.isProtected(modifiers)) {
            return false;
        }
        if (Modifier.isPublic(modifiers)) {
            return true;
        }
        return offersPackageMembers && spelling.isNeighbour(member.getDeclaringClass());
    }

    /**
     * Whether a cast can give each argument its type. None satisfies a variable with several
     * bounds.
     */
    private static boolean canCast(Member member) {
        if (!(member instanceof Executable executable)) {
            return true;
        }
        return Arrays.stream(executable.getTypeParameters())
                .allMatch(variable -> variable.getBounds().length == 1);
    }

    /** Lets reflection call an operation. Returns false if its module forbids that. */
    private static boolean makeAccessible(Operation operation) {
        if (((AccessibleObject) operation.member).trySetAccessible()) {
            return true;
        }
        if (!(operation.member instanceof Method hidden)) {
            return false;
        }

        // A public class of the JDK has bridges to what it inherits from a hidden class.
        for (Method bridge : operation.owner.getMethods()) {
            if (bridge.getName().equals(hidden.getName())
                    && Arrays.equals(bridge.getParameterTypes(), hidden.getParameterTypes())
                    && bridge.trySetAccessible()) {
                operation.callable = bridge;
                return true;
            }
        }
        return false;
    }

    /** Marks the parameters whose arguments must be spelt with exactly the declared type. */
    private static void markExact(Operation operation, Class<?> type) {
        if (!(operation.member instanceof Executable executable)) {
            return;
        }
        List<Executable> overloads = overloadsOf(executable, type);
        for (int position = 0; position < executable.getParameterCount(); position++) {
            operation.exact.set(position, needsExactType(executable, position, overloads));
        }
    }

    /** The members of a class that have the same name and number of parameters as this one. */
    private static List<Executable> overloadsOf(Executable member, Class<?> type) {
        List<Executable> overloads = new ArrayList<>(List.of(type.getDeclaredConstructors()));
        if (member instanceof Method) {
            for (Class<?> declaring : Accessors.lineage(type)) {
                overloads.addAll(List.of(declaring.getDeclaredMethods()));
            }
        }

        overloads.removeIf(
                candidate ->
                        !candidate.getName().equals(member.getName())
                                || candidate.getParameterCount() != member.getParameterCount()
                                || candidate.isSynthetic()
                                || Modifier.isPrivate(candidate.getModifiers()));
        return overloads;
    }

    private static boolean needsExactType(
            Executable member, int position, List<Executable> overloads) {
        if (member.isVarArgs() && position == member.getParameterCount() - 1) {
            return true;
        }

        // Arguments of different classes may leave no type to infer within a variable's bound.
        if (member.getParameters()[position].getParameterizedType()
                        instanceof TypeVariable<?> variable
                && variable.getGenericDeclaration() instanceof Executable) {
            return true;
        }

        // An argument of another type could make the compiler choose another overload.
        Class<?> declared = member.getParameterTypes()[position];
        return overloads.stream()
                .anyMatch(overload -> overload.getParameterTypes()[position] != declared);
    }
}
