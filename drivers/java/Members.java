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
 * Lists what a class offers its users, in a fixed order.
 *
 * <p>That is what is public. A class that is not public, or that has nothing public to call, also
 * offers what its package can call. Other members may rightly assume things of their callers, so
 * exploring leaves them alone.
 */
record Members(Spelling spelling) {
    /**
     * Constructors and static factories, as creations of the owner, which is the class or a
     * supertype of it.
     */
    List<Operation> creations(Class<?> type, Class<?> owner) {
        List<Operation> all = new ArrayList<>();
        boolean isInner = type.isMemberClass() && !Modifier.isStatic(type.getModifiers());
        if (!Modifier.isAbstract(type.getModifiers()) && !isInner) {
            for (Constructor<?> constructor : sorted(type.getDeclaredConstructors())) {
                all.add(new Operation("create", owner, constructor));
            }
        }
        for (Method method : sorted(type.getDeclaredMethods())) {
            if (Modifier.isStatic(method.getModifiers())
                    && type.isAssignableFrom(method.getReturnType())) {
                all.add(new Operation("create", owner, method));
            }
        }
        return offered(all, type);
    }

    /** Methods, with the static ones that create nothing, then fields. */
    List<Operation> others(Class<?> type) {
        Map<String, Operation> found = new LinkedHashMap<>();
        for (Class<?> declaring : Accessors.lineage(type)) {
            for (Method method : sorted(declaring.getDeclaredMethods())) {
                boolean isStatic = Modifier.isStatic(method.getModifiers());
                boolean isListed =
                        isStatic
                                ? declaring == type
                                        && !type.isAssignableFrom(method.getReturnType())
                                        && !"main".equals(method.getName())
                                : declaring != Object.class || Protocols.isOfObject(method);
                if (isListed && !method.isSynthetic()) {
                    Operation operation =
                            new Operation(isStatic ? "static" : "method", type, method);
                    found.putIfAbsent(method.getName() + erased(operation), operation);
                }
            }
            for (Field field : declaring.getDeclaredFields()) {
                int modifiers = field.getModifiers();
                if (!Modifier.isStatic(modifiers)
                        && found.putIfAbsent(field.getName(), new Operation("read", type, field))
                                == null
                        && Modifier.isPublic(modifiers)
                        && !Modifier.isFinal(modifiers)) {
                    found.put(field.getName() + "=", new Operation("write", type, field));
                }
            }
        }
        return offered(List.copyOf(found.values()), type);
    }

    /** Reflection gives them in no fixed order. */
    private static <T extends Executable> List<T> sorted(T[] all) {
        return Arrays.stream(all)
                .sorted(
                        Comparator.comparing(Executable::getName)
                                .thenComparing(Executable::getParameterCount)
                                .thenComparing(Executable::toString))
                .toList();
    }

    private static List<Class<?>> erased(Operation operation) {
        return operation.parameters.stream().<Class<?>>map(JavaType::raw).toList();
    }

    private List<Operation> offered(List<Operation> all, Class<?> type) {
        boolean isOpen =
                !Modifier.isPublic(type.getModifiers())
                        || Arrays.stream(type.getMethods())
                                        .allMatch(each -> each.getDeclaringClass() == Object.class)
                                && type.getFields().length == 0;
        List<Operation> offered = new ArrayList<>();
        for (Operation each : all) {
            if (isVisible(each.member, isOpen)
                    && !Library.isUnsteady(each.member, each.parameters.size())
                    && erased(each).stream().allMatch(spelling::canName)
                    && canCast(each.member)
                    && open(each)) {
                markExact(each, type);
                offered.add(each);
            }
        }
        return offered;
    }

    private boolean isVisible(Member member, boolean isOpen) {
        int modifiers = member.getModifiers();
        return !member.isSynthetic()
                && (Modifier.isPublic(modifiers)
                        || isOpen
                                && (modifiers & (Modifier.PRIVATE | Modifier.PROTECTED)) == 0
                                && spelling.isNeighbour(member.getDeclaringClass()));
    }

    /** No cast to one class satisfies a variable with several bounds. */
    private static boolean canCast(Member member) {
        return !(member instanceof Executable executable)
                || Arrays.stream(executable.getTypeParameters())
                        .allMatch(each -> each.getBounds().length == 1);
    }

    private static boolean open(Operation operation) {
        if (((AccessibleObject) operation.member).trySetAccessible()) {
            return true;
        }
        // A public class of the JDK has bridges to what it inherits from a hidden one.
        for (Method bridge :
                operation.member instanceof Method ? operation.owner.getMethods() : new Method[0]) {
            Method hidden = (Method) operation.member;
            if (bridge.getName().equals(hidden.getName())
                    && Arrays.equals(bridge.getParameterTypes(), hidden.getParameterTypes())
                    && bridge.trySetAccessible()) {
                operation.callable = bridge;
                return true;
            }
        }
        return false;
    }

    private static void markExact(Operation operation, Class<?> type) {
        if (!(operation.member instanceof Executable own)) {
            return;
        }
        List<Executable> rivals = new ArrayList<>(List.of(type.getDeclaredConstructors()));
        for (Class<?> declaring :
                own instanceof Method ? Accessors.lineage(type) : List.<Class<?>>of()) {
            rivals.addAll(List.of(declaring.getDeclaredMethods()));
        }
        rivals.removeIf(
                each ->
                        !each.getName().equals(own.getName())
                                || each.getParameterCount() != own.getParameterCount()
                                || each.isSynthetic()
                                || Modifier.isPrivate(each.getModifiers()));
        for (int at = 0; at < own.getParameterCount(); at++) {
            Class<?> wanted = own.getParameterTypes()[at];
            // Arguments of different classes may leave no type to infer within a bound.
            boolean isExact =
                    own.isVarArgs() && at == own.getParameterCount() - 1
                            || own.getParameters()[at].getParameterizedType()
                                            instanceof TypeVariable<?> variable
                                    && variable.getGenericDeclaration() instanceof Executable;
            for (Executable rival : rivals) {
                isExact |= !rival.getParameterTypes()[at].equals(wanted);
            }
            operation.exact.set(at, isExact);
        }
    }
}
