package pertinent.driver;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Answers the requests that explore a class: {@code survey} and {@code play}. */
final class Explorer {
    /** The bytes that a call may allocate before its objects count as large. */
    private static final long MOST_BYTES = 16 << 20;

    private static final int RESERVE = 4 << 20;
    private static final int LONGEST_TEXT = 100;

    private final Spelling spelling;
    private final Catalog catalog;
    private final Slots slots = new Slots();
    private final Collaborators collaborators = new Collaborators();

    /**
     * Memory to give back when the program has filled the heap, so that there is room to say so.
     */
    private final List<byte[]> reserve = new ArrayList<>();

    private final Arguments builder;
    private final ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    /** A call that is ready to be made. It has source only if that was asked for. */
    private record Call(
            Operation operation, Object receiver, Object[] arguments, String source, int slot) {}

    Explorer(Json request, Scope scope, Cache cache)
            throws IOException, ReflectiveOperationException {
        String name = request.text("implementation");
        Scope.Subject subject = scope.subject(name);
        if (subject.field() != null) {
            throw new SetUpError("`" + name + "` is a field; only a class can be explored");
        }
        spelling = new Spelling(scope);
        try {
            catalog = new Catalog(subject.type(), scope, spelling);
        } catch (NoClassDefFoundError | TypeNotPresentException error) {
            String missing = (error.getCause() == null ? error : error.getCause()).getMessage();
            throw new SetUpError(
                    "`" + name + "` needs `" + missing + "`, which is not on the path");
        }
        builder = new Arguments(catalog, spelling, slots);
        addInvariants(name, request.get("invariants").texts(), scope, cache);
    }

    /** They are compiled as the calls of a binding are. */
    private void addInvariants(String name, List<String> sources, Scope scope, Cache cache)
            throws IOException, ReflectiveOperationException {
        List<Object> definitions = new ArrayList<>();
        for (String source : sources) {
            definitions.add(Json.object("role", "call", "implementation", name, "source", source));
        }
        Json answer =
                sources.isEmpty()
                        ? new Json(null)
                        : Generator.answer(
                                scope, cache, new Json(Json.object("definitions", definitions)));
        for (Json problem : answer.get("problems").items()) {
            String source = sources.get(problem.get("definition").number());
            throw new SetUpError(
                    "the invariant `" + source + "` does not compile: " + problem.text("error"));
        }
        for (int at = 0; at < sources.size(); at++) {
            Method method = Generator.method(Class.forName(answer.text("class")), at);
            if (JavaType.boxed(method.getReturnType()) != Boolean.class) {
                throw new SetUpError(
                        "the invariant `"
                                + sources.get(at)
                                + "` gives `"
                                + method.getReturnType().getSimpleName()
                                + "`, not true or false");
            }
            method.setAccessible(true);
            Operation operation = new Operation("method", catalog.subject, method);
            operation.parameters.clear();
            operation.invariant = sources.get(at);
            operation.protocol = "invariant";
            catalog.add(operation);
        }
        // A binding that came from the cache has not told the scope what it names.
        answer.get("notes").get("imports").texts().forEach(scope.imports()::add);
    }

    Object survey() throws IOException {
        Map<String, Object> answer = catalog.describe();
        answer.putAll(Literals.of(catalog.subject));
        answer.put("notes", notes());
        return answer;
    }

    Map<String, Object> notes() {
        Map<String, Object> notes = spelling.notes();
        notes.put("reloaded", isOfProject() ? spelling.name(catalog.subject) : null);
        return notes;
    }

    boolean isOfProject() {
        return ClassPath.isOwn(catalog.subject);
    }

    /** Runs the static initializer of the class, and returns whether that has succeeded. */
    boolean initialize() {
        try {
            Class.forName(catalog.subject.getName(), true, catalog.subject.getClassLoader());
            return true;
        } catch (ClassNotFoundException | LinkageError error) {
            return false;
        }
    }

    void play(Json request, Channel channel) {
        if (Boolean.TRUE.equals(request.get("fresh").value())) {
            slots.clear();
            // An interruption that the last sequence has left would spoil the first wait of this
            // one.
            Thread.interrupted();
            if (reserve.isEmpty()) {
                reserve.add(new byte[RESERVE]);
            }
        }
        slots.names = request.get("names").texts();
        List<Json> calls = request.get("calls").items();
        int made = calls.size() - (Boolean.TRUE.equals(request.get("unmade").value()) ? 1 : 0);
        for (int at = 0; at < calls.size(); at++) {
            Call call = prepare(calls.get(at).items(), !request.get("names").isNull());
            String source = call == null || call.source() == null ? "" : call.source();
            channel.send(
                    call == null || at >= made
                            ? Json.object("absent", true, "source", source)
                            : perform(call));
        }
        List<Object> states = new ArrayList<>();
        for (Json slot : request.get("look").items()) {
            Object value = slots.value(slot.number());
            states.add(
                    value == null ? null : Digest.of(value, slots.isHeavy(value), collaborators));
        }
        boolean isSpelt = !request.get("names").isNull();
        boolean isBusy = isSpelt && (calls.isEmpty() ? Threads.stayBusy() : Threads.areBusy());
        channel.send(Json.object("states", states, "busy", isBusy));
    }

    /** Null if the call cannot be made. */
    private Call prepare(List<Json> wire, boolean isSpelt) {
        Operation operation = catalog.operations.get(wire.get(0).number());
        int slot = wire.get(3).number();
        try {
            Arguments.Argument receiver =
                    operation.hasReceiver() ? slots.get(wire.get(1).number()) : null;
            Values.fit(receiver == null || operation.owner.isInstance(receiver.value()));
            Values.fit(receiver == null || !collaborators.contains(receiver.value()));
            List<Arguments.Argument> arguments = new ArrayList<>();
            for (Json each : wire.get(2).items()) {
                arguments.add(builder.build(each, operation.parameters.get(arguments.size())));
            }
            Values.fit(arguments.size() == operation.parameters.size());
            return new Call(
                    operation,
                    receiver == null ? null : receiver.value(),
                    arguments.stream().map(Arguments.Argument::value).toArray(),
                    isSpelt ? operation.source(spelling, receiver, arguments) : null,
                    slot);
        } catch (ReflectiveOperationException
                | RuntimeException
                | LinkageError
                | VirtualMachineError unfit) {
            return null;
        } finally {
            slots.put(slot, null, null);
        }
    }

    private Object perform(Call call) {
        Object value = null;
        try {
            long before = threads.getCurrentThreadAllocatedBytes();
            value = call.operation().invoke(call.receiver(), call.arguments());
            if (threads.getCurrentThreadAllocatedBytes() - before > MOST_BYTES) {
                slots.weigh(call.receiver());
                slots.weigh(value);
            }
            return returned(call, value);
        } catch (Throwable thrown) {
            Throwable error =
                    thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
            if (error instanceof OutOfMemoryError) {
                reserve.clear();
                slots.weigh(call.receiver());
            }
            Map<String, Object> raised = Exceptions.classified(error);
            Map<String, Object> answer = Json.object("raised", raised);
            if (call.source() != null) {
                raised.put("source", spelling.name(spelling.nearest(error.getClass())));
                answer.put(
                        "source",
                        View.isIterated(value) ? "itemsOf(" + call.source() + ")" : call.source());
                answer.put("statement", call.operation().result.raw() == void.class);
            }
            return answer;
        }
    }

    private Integer typeOf(Object value) {
        // A collaborator from an earlier sequence is no object to go on with.
        boolean isLeftOver = collaborators.contains(value) && slots.holder(value) == null;
        return value == null || slots.isInvented(value) || isLeftOver
                ? null
                : catalog.typeOf(value);
    }

    /** The JDK's objects are plain values, and are read as any result is. */
    private void noteCollaborator(Operation operation, Object value) {
        boolean isBuilt =
                value != null && "create".equals(operation.role) && slots.holder(value) == null;
        if (isBuilt && !catalog.subject.isInstance(value) && !Library.has(value.getClass())) {
            collaborators.add(value);
        }
    }

    /**
     * Iterating an object that has methods of its own might change it, unless it is a plain
     * collection.
     */
    private boolean isOpaque(Object value) {
        if (collaborators.contains(value)) {
            return View.isIterated(value) || value instanceof Map.Entry || value instanceof Number;
        }
        Integer type = typeOf(value);
        boolean isPlain =
                value instanceof Collection || value instanceof Map || !View.isIterated(value);
        return type != null
                && (type == 0 && !JavaType.unboxed(value.getClass()).isPrimitive() || !isPlain);
    }

    private Object returned(Call call, Object value) throws IllegalAccessException {
        Operation operation = call.operation();
        noteCollaborator(operation, value);
        View view = new View.Reader(spelling, this::isOpaque).read(value, 0);
        Integer type =
                value != null && "create".equals(operation.role)
                        ? catalog.known(operation.owner)
                        : typeOf(value);
        Map<String, Object> answer = Json.object("view", view.wire());
        Class<?> declared = type == null ? Object.class : catalog.types.get(type).type();
        if (type != null) {
            answer.put("type", type);
            answer.put("same", slots.holder(value));
        }
        slots.put(call.slot(), value, declared);
        if (call.source() == null) {
            return answer;
        }
        boolean isVoid = operation.result.raw() == void.class;
        boolean isCast = type != null && !operation.gives(declared);
        answer.put("source", isCast ? spelling.cast(declared, call.source()) : call.source());
        answer.put("statement", isVoid);
        // Any hash may have an address in it, as that of an enumeration's member has.
        boolean isHash = "hashCode".equals(operation.name());
        boolean isAddress =
                isHash && Integer.valueOf(System.identityHashCode(call.receiver())).equals(value);
        String text = isAddress ? "its identity hash" : view.text();
        answer.put(
                "text",
                text.length() > LONGEST_TEXT ? text.substring(0, LONGEST_TEXT) + "..." : text);
        if (!isVoid && !isHash && view.literal() != null) {
            String source =
                    operation.isInferred()
                            ? spelling.cast(Object.class, call.source())
                            : call.source();
            answer.put("actual", view.reader().replace("$", source));
            answer.put("expected", view.literal());
        }
        return answer;
    }
}
