package pertinent.driver;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.lang.reflect.TypeVariable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * One thing that exploring can call: a constructor, a method, a field to read or write, or an
 * invariant. It makes the call by reflection, and gives a template from which the compiler would
 * make the same call.
 */
final class Operation {
    /** As the protocol has it: create, static, method, read or write. */
    final String role;

    /** The class that it is listed under. */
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

        // The class that declares the member, with the type arguments that the owner gives it.
        JavaType inherited = JavaType.bounded(holder()).as(member.getDeclaringClass());
        JavaType context = inherited == null ? JavaType.OBJECT : inherited;

        if (member instanceof Executable executable) {
            for (Parameter parameter : executable.getParameters()) {
                parameters.add(
                        context.resolve(parameter.getParameterizedType(), parameter.getType()));
            }
        }
        if (member instanceof Method method) {
            result = context.resolve(method.getGenericReturnType(), method.getReturnType());
        } else if (member instanceof Field field && "write".equals(role)) {
            parameters.add(context.resolve(field.getGenericType(), field.getType()));
            result = JavaType.of(void.class);
        } else if (member instanceof Field field) {
            result = context.resolve(field.getGenericType(), field.getType());
        } else {
            result = JavaType.of(member.getDeclaringClass());
        }
        exact.addAll(Collections.nCopies(parameters.size(), false));
    }

    /** The class through which source reaches the member: the owner, or a subtype that has it. */
    private Class<?> holder() {
        Class<?> declaring = member.getDeclaringClass();
        return declaring.isAssignableFrom(owner) ? owner : declaring;
    }

    /** Is it a constructor that is called with the receiver as its argument? */
    private boolean isCopyConstructor() {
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

    boolean isVoid() {
        return result.raw() == void.class;
    }

    String parameterName(int position) {
        if (member instanceof Executable executable) {
            return executable.getParameters()[position].getName();
        }
        return "value";
    }

    /** The explored class goes by {@code Self}, so that another class has the same signatures. */
    String signature(Class<?> subject) {
        List<String> names =
                parameters.stream().map(type -> nameInSignature(type.raw(), subject)).toList();
        String types = String.join(", ", names);

        if (member instanceof Constructor) {
            String className = nameInSignature(member.getDeclaringClass(), subject);
            return "new " + className + "(" + (isCopyConstructor() ? "Self" : types) + ")";
        }
        if (member instanceof Field || invariant != null) {
            return names.isEmpty() ? name() : name() + " = " + types;
        }
        return name() + "(" + types + ")";
    }

    private static String nameInSignature(Class<?> type, Class<?> subject) {
        if (type.isArray()) {
            return nameInSignature(type.getComponentType(), subject) + "[]";
        }
        return type == subject ? "Self" : type.getSimpleName();
    }

    /** How a binding would call it. */
    String callInBinding(Spelling spelling) {
        List<String> placeholders = placeholders();
        for (int position = 0; position < parameters.size(); position++) {
            Class<?> type = parameters.get(position).raw();
            if (exact.get(position) && type.isPrimitive()) {
                placeholders.set(position, spelling.castTemplate(type, placeholders.get(position)));
            }
        }
        String holder =
                holder() == owner ? "$class" : Spelling.escaped(holder().getCanonicalName());
        // A binding calls its class without `new`.
        return template(holder, "$self", placeholders).replaceFirst("^new \\$class", "\\$class");
    }

    /** The part of a call's description that is known before it is made. */
    Map<String, Object> describeCall(
            Spelling spelling, Arguments.Built receiver, List<Arguments.Built> arguments) {
        List<Object> shaped = new ArrayList<>();
        for (int position = 0; position < arguments.size(); position++) {
            Arguments.Built argument = arguments.get(position);
            if (needsCast(argument.declared(), position)) {
                shaped.add(argument.castTo(spelling.name(parameters.get(position).raw())));
            } else {
                shaped.add(argument.shaped());
            }
        }

        String self = "$self";
        if (receiver != null && receiver.declared() != owner) {
            self = "(" + spelling.castTemplate(owner, self) + ")";
        }
        String source = template(Spelling.escaped(spelling.name(holder())), self, placeholders());
        return Json.object("source", source, "arguments", shaped, "statement", isVoid());
    }

    private List<String> placeholders() {
        List<String> placeholders = new ArrayList<>();
        for (int number = 1; number <= parameters.size(); number++) {
            placeholders.add("$" + number);
        }
        return placeholders;
    }

    /** The call as a template, from the templates of its parts. */
    private String template(String holder, String receiver, List<String> arguments) {
        if (invariant != null) {
            return invariant.replace("$self", receiver).replace("$class", holder);
        }
        String listed = String.join(", ", arguments);
        if (member instanceof Constructor) {
            return "new " + holder + "(" + (isCopyConstructor() ? receiver : listed) + ")";
        }

        String target = Modifier.isStatic(member.getModifiers()) ? holder : receiver;
        String access = target + "." + Spelling.escaped(member.getName());
        if (member instanceof Method) {
            return access + "(" + listed + ")";
        }
        return arguments.isEmpty() ? access : access + " = " + listed;
    }

    /** Must source of the class {@code given}, or for null a {@code null}, be cast to be passed? */
    private boolean needsCast(Class<?> given, int position) {
        JavaType wanted = parameters.get(position);
        if (given == null) {
            return exact.get(position);
        } else if (given == wanted.raw()) {
            return false;
        }

        // A class that fixes its supertype's arguments may not have fixed them as the parameter
        // does.
        boolean mayClash = !wanted.arguments().isEmpty() && given.getTypeParameters().length == 0;
        boolean isAssignable = wanted.raw().isAssignableFrom(JavaType.boxed(given));
        return exact.get(position) || mayClash || !isAssignable;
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
        if (erased != type || result.raw() != type || isInferred()) {
            return false;
        }
        // All the members of a raw receiver are raw.
        boolean isReceiverRaw = hasReceiver() && owner.getTypeParameters().length > 0;
        return isReceiverRaw || type.getTypeParameters().length == 0;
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
            return constructor.newInstance(
                    isCopyConstructor() ? new Object[] {receiver} : arguments);
        }

        Field field = (Field) callable;
        if (arguments.length == 0) {
            return field.get(receiver);
        }
        field.set(receiver, arguments[0]);
        return null;
    }
}
