package pertinent.driver;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.TypeVariable;
import java.util.ArrayList;
import java.util.List;

/**
 * One thing that exploring can call: how to make the call, and how to write it so that the compiler
 * makes the same.
 */
final class Operation {
    final String role;
    final Class<?> owner;
    final Member member;
    final List<JavaType> parameters = new ArrayList<>();
    final JavaType result;

    /**
     * For each parameter, whether an argument of another class needs a cast, as among overloads.
     */
    final List<Boolean> exact = new ArrayList<>();

    /** Its part in the contracts, or null. */
    String protocol;

    /** The source of an invariant, whose member is the method that it was compiled to. */
    String invariant;

    /** The member itself, unless that is closed to reflection and a bridge leads to it. */
    Member callable;

    /**
     * The member may be one that the owner inherits, or a creation of one of the owner's subtypes.
     */
    Operation(String role, Class<?> owner, Member member) {
        this.role = role;
        this.owner = owner;
        this.member = member;
        callable = member;
        Class<?> declaring = member.getDeclaringClass();
        JavaType context =
                JavaType.bounded(declaring.isAssignableFrom(owner) ? owner : declaring)
                        .as(declaring);
        context = context == null ? JavaType.OBJECT : context;
        if (member instanceof Field field) {
            JavaType type = context.resolve(field.getGenericType(), field.getType());
            parameters.addAll("write".equals(role) ? List.of(type) : List.of());
            result = "write".equals(role) ? JavaType.of(void.class) : type;
        } else {
            for (var each : ((Executable) member).getParameters()) {
                parameters.add(context.resolve(each.getParameterizedType(), each.getType()));
            }
            result =
                    member instanceof Method method
                            ? context.resolve(method.getGenericReturnType(), method.getReturnType())
                            : JavaType.of(declaring);
        }
        parameters.forEach(each -> exact.add(false));
    }

    /** A constructor that is called with the receiver as its argument. */
    private boolean isCopying() {
        return member instanceof Constructor && "method".equals(role);
    }

    String name() {
        if (member instanceof Constructor) {
            return member.getDeclaringClass().getSimpleName();
        }
        return invariant == null ? member.getName() : invariant;
    }

    boolean hasReceiver() {
        return !"create".equals(role) && !"static".equals(role);
    }

    String parameterName(int at) {
        if (member instanceof Executable executable) {
            return executable.getParameters()[at].getName();
        }
        return "value";
    }

    /**
     * The class that is explored goes by {@code Self}, so that another class has the same
     * signatures.
     */
    String signature(Class<?> subject) {
        List<String> types = new ArrayList<>();
        for (JavaType type : parameters) {
            Class<?> item = type.raw();
            while (item.isArray()) {
                item = item.getComponentType();
            }
            String name = type.raw().getSimpleName();
            types.add(
                    item == subject
                            ? "Self" + name.substring(item.getSimpleName().length())
                            : name);
        }
        String listed = String.join(", ", types);
        if (member instanceof Field || invariant != null) {
            return name() + (types.isEmpty() ? "" : " = " + listed);
        }
        String name =
                member.getDeclaringClass() == subject && member instanceof Constructor
                        ? "Self"
                        : name();
        return (member instanceof Constructor ? "new " : "")
                + name
                + "("
                + (isCopying() ? "Self" : listed)
                + ")";
    }

    /** As a binding has it. */
    String call(Spelling spelling) {
        List<String> arguments = new ArrayList<>();
        for (int at = 0; at < parameters.size(); at++) {
            Class<?> type = parameters.get(at).raw();
            arguments.add(
                    exact.get(at) && type.isPrimitive()
                            ? spelling.cast(type, "$" + (at + 1))
                            : "$" + (at + 1));
        }
        String holder = holder() == owner ? "$class" : holder().getCanonicalName();
        return written(holder, "$self", arguments).replaceFirst("^new \\$class", "\\$class");
    }

    private Class<?> holder() {
        return member.getDeclaringClass().isAssignableFrom(owner)
                ? owner
                : member.getDeclaringClass();
    }

    private String written(String holder, String receiver, List<String> arguments) {
        String listed = String.join(", ", arguments);
        if (invariant != null) {
            return invariant.replace("$self", receiver).replace("$class", holder);
        } else if (member instanceof Constructor) {
            return "new " + holder + "(" + (isCopying() ? receiver : listed) + ")";
        }
        String start =
                (Modifier.isStatic(member.getModifiers()) ? holder : receiver)
                        + "."
                        + member.getName();
        return member instanceof Method
                ? start + "(" + listed + ")"
                : arguments.isEmpty() ? start : start + " = " + listed;
    }

    String source(
            Spelling spelling, Arguments.Argument receiver, List<Arguments.Argument> arguments) {
        List<String> sources = new ArrayList<>();
        for (Arguments.Argument argument : arguments) {
            JavaType type = parameters.get(sources.size());
            boolean isCast = needsCast(argument.declared(), type, exact.get(sources.size()));
            sources.add(isCast ? spelling.cast(type.raw(), argument.source()) : argument.source());
        }
        String self =
                receiver == null || receiver.declared() == owner
                        ? receiver == null ? "" : receiver.source()
                        : "(" + spelling.cast(owner, receiver.source()) + ")";
        return written(spelling.name(holder()), self, sources);
    }

    private static boolean needsCast(Class<?> given, JavaType wanted, boolean isExact) {
        if (given == null || given == wanted.raw()) {
            return given == null && isExact;
        }
        // A class that fixes its supertype's arguments may not have fixed them as the parameter
        // does.
        boolean mayClash = !wanted.arguments().isEmpty() && given.getTypeParameters().length == 0;
        return isExact || mayClash || !wanted.raw().isAssignableFrom(JavaType.boxed(given));
    }

    /** Does the compiler give the source exactly this class, with no type arguments? */
    boolean gives(Class<?> type) {
        if (member instanceof Constructor) {
            return member.getDeclaringClass() == type;
        }
        Class<?> erased =
                member instanceof Method method
                        ? method.getReturnType()
                        : ((Field) member).getType();
        boolean isErased = hasReceiver() && owner.getTypeParameters().length > 0;
        return erased == type
                && result.raw() == type
                && !isInferred()
                && (isErased || type.getTypeParameters().length == 0);
    }

    /** Is the result's type whatever its surroundings ask for? */
    boolean isInferred() {
        return member instanceof Method method
                && method.getGenericReturnType() instanceof TypeVariable<?> variable
                && variable.getGenericDeclaration() instanceof Method;
    }

    Object invoke(Object receiver, Object... arguments) throws ReflectiveOperationException {
        if (invariant != null) {
            Object binding = member.getDeclaringClass().getConstructor().newInstance();
            return ((Method) callable).invoke(binding, receiver);
        } else if (callable instanceof Method method) {
            return method.invoke(receiver, arguments);
        } else if (callable instanceof Constructor<?> constructor) {
            return constructor.newInstance(isCopying() ? new Object[] {receiver} : arguments);
        } else if (arguments.length == 0) {
            return ((Field) callable).get(receiver);
        }
        ((Field) callable).set(receiver, arguments[0]);
        return null;
    }
}
