package pertinent.driver;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * Answers the request {@code play}: makes the calls of an exploration, and says what each did.
 *
 * <p>The result of every call is kept under a handle, by which later calls use it. A
 * <em>described</em> call is one that pertinent will write as source, so its answer also has a
 * template of the call, and its arguments and result as data. docs/protocol.md has the messages.
 */
final class Player {
    /** The bytes that a call may allocate before its objects count as large. */
    private static final long MOST_BYTES = 16 << 20;

    /** Enough to build and send the report of an exception. */
    private static final int RESERVE_BYTES = 4 << 20;

    private final Catalog catalog;
    private final Spelling spelling;
    private final Results results = new Results();
    private final Collaborators collaborators = new Collaborators();
    private final Arguments arguments;
    private final ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    /**
     * Memory to give back when the program has filled the heap, so that there is room to say so.
     */
    private final List<byte[]> reserve = new ArrayList<>();

    /**
     * A call that is ready to be made.
     *
     * @param handle where its result is to be kept
     * @param description what is known before it is made, or null if it is not described
     */
    private record PreparedCall(
            Operation operation,
            Object receiver,
            Object[] values,
            int handle,
            Map<String, Object> description) {
        String source() {
            return (String) description.get("source");
        }
    }

    Player(Catalog catalog, Spelling spelling) {
        this.catalog = catalog;
        this.spelling = spelling;
        arguments = new Arguments(catalog, spelling, results);
    }

    /** Sends a line for each call of the request, then one with the states of some objects. */
    void play(Json request, Channel channel) {
        if (isSet(request, "fresh")) {
            beginSequence();
        }
        boolean isDescribed = isSet(request, "describe");
        int first = request.get("first").number();
        List<Json> calls = request.get("calls").items();

        for (int index = 0; index < calls.size(); index++) {
            PreparedCall call = prepare(calls.get(index).items(), first + index, isDescribed);
            if (call == null) {
                channel.send(Json.object("error", "its receiver or an argument cannot be had"));
            } else if (index == calls.size() - 1 && isSet(request, "unmade")) {
                channel.send(described(Json.object("error", "it was only to be described"), call));
            } else {
                channel.send(described(perform(call), call));
            }
        }

        List<Object> states = new ArrayList<>();
        for (Json handle : request.get("look").items()) {
            states.add(stateOf(results.value(handle.number())));
        }
        boolean isBusy = isDescribed && (calls.isEmpty() ? Threads.stayBusy() : Threads.areBusy());
        channel.send(Json.object("states", states, "busy", isBusy));
    }

    private static boolean isSet(Json request, String flag) {
        return Boolean.TRUE.equals(request.get(flag).value());
    }

    private static Object described(Map<String, Object> answer, PreparedCall call) {
        if (call.description() != null) {
            answer.put("description", call.description());
        }
        return answer;
    }

    private Object stateOf(Object value) {
        return value == null ? null : Digest.stateOf(value, results.isHeavy(value), collaborators);
    }

    private void beginSequence() {
        results.clear();
        // An interruption that the last sequence has left would spoil the first wait of this one.
        Thread.interrupted();
        if (reserve.isEmpty()) {
            reserve.add(new byte[RESERVE_BYTES]);
        }
    }

    /** Builds the arguments of {@code [OPERATION, HANDLE, [ARGUMENT]]}. Null if it cannot. */
    private PreparedCall prepare(List<Json> wire, int handle, boolean isDescribed) {
        Operation operation = catalog.operations.get(wire.get(0).number());
        try {
            Arguments.Built receiver = null;
            if (operation.hasReceiver()) {
                receiver = results.get(wire.get(1).number());
                Values.fit(operation.owner.isInstance(receiver.value()));
                Values.fit(!collaborators.contains(receiver.value()));
            }

            List<Json> wireArguments = wire.get(2).items();
            Values.fit(wireArguments.size() == operation.parameters.size());
            List<Arguments.Built> built = new ArrayList<>();
            for (int index = 0; index < wireArguments.size(); index++) {
                JavaType type = operation.parameters.get(index);
                built.add(arguments.build(wireArguments.get(index), type));
            }

            return new PreparedCall(
                    operation,
                    receiver == null ? null : receiver.value(),
                    built.stream().map(Arguments.Built::value).toArray(),
                    handle,
                    isDescribed ? operation.describeCall(spelling, receiver, built) : null);
        } catch (ReflectiveOperationException
                | RuntimeException
                | LinkageError
                | VirtualMachineError unfit) {
            return null;
        } finally {
            results.remove(handle);
        }
    }

    private Map<String, Object> perform(PreparedCall call) {
        Object value = null;
        try {
            long allocated = threads.getCurrentThreadAllocatedBytes();
            value = call.operation().invoke(call.receiver(), call.values());
            if (threads.getCurrentThreadAllocatedBytes() - allocated > MOST_BYTES) {
                results.markHeavy(call.receiver());
                results.markHeavy(value);
            }
            return returned(call, value);
        } catch (InvocationTargetException wrapper) {
            return raised(call, wrapper.getCause(), value);
        } catch (Throwable error) {
            // A result that is lazy runs the program's code as it is read.
            return raised(call, error, value);
        }
    }

    /** The value is what the call had returned, if the exception came only as that was read. */
    private Map<String, Object> raised(PreparedCall call, Throwable error, Object value) {
        if (error instanceof OutOfMemoryError) {
            reserve.clear();
            results.markHeavy(call.receiver());
        }

        Map<String, Object> raised = Faults.report(error);
        if (call.description() != null) {
            raised.put("source", spelling.name(spelling.nearestNamed(error.getClass())));
            if (View.isIterated(value)) {
                call.description().put("source", "itemsOf(" + call.source() + ")");
            }
        }
        return Json.object("raised", raised);
    }

    private Map<String, Object> returned(PreparedCall call, Object value)
            throws IllegalAccessException {
        Operation operation = call.operation();
        boolean isCreated = value != null && "create".equals(operation.role);
        if (isCreated) {
            noteCollaborator(value);
        }

        View view = new ViewReader(spelling, this::isOpaque).read(value);
        Map<String, Object> answer = Json.object("value", view.wire());

        Integer type = isCreated ? catalog.known(operation.owner) : typeOf(value);
        Class<?> variableClass = Object.class;
        if (type != null) {
            variableClass = catalog.types.get(type).type();
            answer.put("type", type);
            answer.put("same", results.firstHandle(value));
        }
        results.put(call.handle(), value, variableClass);

        if (call.description() != null) {
            describeResult(call, value, view);
            if (type != null && !operation.gives(variableClass)) {
                String cast = spelling.castTemplate(variableClass, call.source());
                call.description().put("source", cast);
            }
        }
        return answer;
    }

    private void describeResult(PreparedCall call, Object value, View view) {
        Operation operation = call.operation();
        Map<String, Object> description = call.description();
        description.put("result", view.shaped());

        // Any hash may have an address in it, as that of an enumeration's member has.
        if ("hashCode".equals(operation.name())) {
            if (Integer.valueOf(System.identityHashCode(call.receiver())).equals(value)) {
                description.put("text", "its identity hash");
            }
        } else if (!operation.isVoid() && view.reader() != null) {
            String source =
                    operation.isInferred()
                            ? spelling.castTemplate(Object.class, call.source())
                            : call.source();
            description.put("actual", view.reader().formatted(source));
        }
    }

    /** The position of the type that a value is explored as, or null. */
    private Integer typeOf(Object value) {
        if (value == null || results.isInvented(value)) {
            return null;
        }
        // A collaborator from an earlier sequence is no object to go on with.
        boolean isLeftOver = collaborators.contains(value) && results.firstHandle(value) == null;
        return isLeftOver ? null : catalog.typeOf(value);
    }

    /** Remembers a created object if it is new and of another class. The JDK's are plain values. */
    private void noteCollaborator(Object created) {
        if (results.firstHandle(created) == null
                && !catalog.subject.isInstance(created)
                && !Library.has(created.getClass())) {
            collaborators.add(created);
        }
    }

    /** Must the view of a result leave this value unread? */
    private boolean isOpaque(Object value) {
        // These are the kinds of value that are read by calling their methods.
        if (collaborators.contains(value)) {
            return View.isIterated(value) || value instanceof Map.Entry || value instanceof Number;
        }

        Integer type = typeOf(value);
        if (type == null) {
            return false;
        }
        if (type == 0 && !JavaType.unboxed(value.getClass()).isPrimitive()) {
            return true;
        }
        // Iterating an object that has methods of its own might change it, unless it is a plain
        // collection.
        return View.isIterated(value) && !(value instanceof Collection || value instanceof Map);
    }
}
