/* fastclock._native. Python calls these directly: a wrapper would cost more than the read. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <errno.h>

#include <fastclock/calibration.h>
#include <fastclock/embedded.h>
#include <fastclock/format.h>
#include <fastclock/testing.h>

/* These take no argument. They are METH_FASTCALL all the same, since the interpreter has a quick
 * way to call that kind, and none for METH_NOARGS. */
#define CLOCK(name, result)                                                                    \
    static PyObject *get_##name(PyObject *Py_UNUSED(module), PyObject *const *Py_UNUSED(none), \
                                Py_ssize_t count)                                              \
    {                                                                                          \
        return count == 0 ? (result)                                                           \
                          : PyErr_Format(PyExc_TypeError, #name "() takes no arguments");      \
    }
#define METHOD(name, text)                                             \
    {                                                                  \
#name, (PyCFunction)(void (*)(void))get_##name, METH_FASTCALL, \
            #name "($module, /)\n--\n\n" text                          \
    }

/* CPython makes an unsigned number sooner, which takes a quarter off a read's cost. Only a mock
 * clock's time can be negative. */
static PyObject *nanoseconds(int64_t ns)
{
    return ns >= 0 ? PyLong_FromUnsignedLongLong((uint64_t)ns) : PyLong_FromLongLong(ns);
}

/* In two parts, as a double cannot hold every nanosecond since 1970. */
static PyObject *seconds(int64_t ns)
{
    const int64_t whole = ns / 1000000000;

    return PyFloat_FromDouble((double)whole + (double)(ns % 1000000000) / 1e9);
}

CLOCK(time_ns, nanoseconds(fastclock_realtime_ns()))
CLOCK(time, seconds(fastclock_realtime_ns()))
CLOCK(time_ordered_ns, nanoseconds(fastclock_realtime_ordered_ns()))
CLOCK(time_ordered, seconds(fastclock_realtime_ordered_ns()))
CLOCK(monotonic_ns, nanoseconds(fastclock_monotonic_ordered_ns()))
CLOCK(monotonic, seconds(fastclock_monotonic_ordered_ns()))
CLOCK(tai_ns, nanoseconds(fastclock_tai_ns()))
CLOCK(tai_ordered_ns, nanoseconds(fastclock_tai_ordered_ns()))
CLOCK(boottime_ns, nanoseconds(fastclock_boottime_ordered_ns()))
CLOCK(time_coarse_ns, nanoseconds(fastclock_realtime_coarse_ns()))
CLOCK(monotonic_coarse_ns, nanoseconds(fastclock_monotonic_coarse_ns()))
CLOCK(counter, PyLong_FromUnsignedLongLong(fastclock_counter()))
CLOCK(is_fast, PyBool_FromLong(fastclock_is_fast()))

static PyObject *status_fields(void)
{
    struct fastclock_status_info status;
    const bool fast = fastclock_status(&status) == FASTCLOCK_SOURCE_COUNTER;

    return Py_BuildValue(
        "NssNLLK", PyBool_FromLong(fast), fastclock_reason_name(status.reason),
        fastclock_reason_text(status.reason),
        PyUnicode_DecodeUTF8(status.detail, (Py_ssize_t)strlen(status.detail), "replace"),
        (long long)status.distance_ns, (long long)status.error_bound_ns,
        (unsigned long long)status.counter_hz);
}

static PyObject *interval_fields(void)
{
    struct fastclock_interval interval;
    const int state = fastclock_true_time(&interval);

    return Py_BuildValue("LLi", (long long)interval.earliest_ns, (long long)interval.latest_ns,
                         state);
}

CLOCK(status, status_fields())
CLOCK(true_time, interval_fields())
CLOCK(version, PyUnicode_FromString(fastclock_version()))
CLOCK(embed, PyUnicode_FromString(fastclock_reason_name(fastclock_embed())))
CLOCK(attach, (fastclock_attach(0), Py_NewRef(Py_None)))
CLOCK(attach_last_time, (fastclock_attach(FASTCLOCK_ATTACH_NO_RETRY), Py_NewRef(Py_None)))

static PyObject *wait_until_past(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    long long realtime_ns, timeout_ns;

    if (!PyArg_ParseTuple(arguments, "LL", &realtime_ns, &timeout_ns))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const bool is_past = fastclock_wait_until_past(realtime_ns, timeout_ns);
    PyEval_RestoreThread(thread);
    return PyBool_FromLong(is_past);
}

/* Its arguments are the time or None, the digits, and the offset in minutes or None for local. */
static PyObject *rfc3339(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    if (count != 3)
        return PyErr_Format(PyExc_TypeError, "rfc3339 takes 3 arguments");

    const long digits = PyLong_AsLong(arguments[1]);
    if (digits < 0 || digits > 9 || digits % 3 != 0)
        return PyErr_Occurred()
                   ? NULL
                   : PyErr_Format(PyExc_ValueError, "digits must be 0, 3, 6 or 9, not %ld", digits);

    const int64_t ns =
        arguments[0] == Py_None ? fastclock_realtime_ns() : PyLong_AsLongLong(arguments[0]);
    if (ns == -1 && PyErr_Occurred())
        return NULL;

    /* On the stack, so that no two threads share one. */
    struct fastclock_formatter formatter = {
        {(int32_t)(FASTCLOCK_SECONDS - digits / 3),
         arguments[2] == Py_None ? FASTCLOCK_LOCAL_ZONE : (int32_t)PyLong_AsLong(arguments[2])}};
    char text[FASTCLOCK_RFC3339_BYTES];
    const size_t length = fastclock_format_rfc3339(&formatter, ns, text);
    if (length == 0)
        PyErr_SetString(PyExc_ValueError, fastclock_formatter_fault(&formatter));
    return PyErr_Occurred() ? NULL : PyUnicode_DecodeASCII(text, (Py_ssize_t)length, NULL);
}

/* A call that takes two integers, and returns None. */
#define TEST_CALL(name, work)                                               \
    static PyObject *name(PyObject *Py_UNUSED(module), PyObject *arguments) \
    {                                                                       \
        long long first, second;                                            \
        if (!PyArg_ParseTuple(arguments, "LL", &first, &second))            \
            return NULL;                                                    \
        (work);                                                             \
        return Py_NewRef(Py_None);                                          \
    }

/* Asking the library's status would cost every commit wait a microsecond. */
static bool is_driven;

TEST_CALL(start_test_clock,
          (FASTCLOCK_STORE(is_driven, true), fastclock_test_clock_start(first, second)))
TEST_CALL(move_test_clock, (fastclock_test_clock_advance(first), fastclock_test_clock_step(second)))
TEST_CALL(set_test_sync, fastclock_test_clock_set_sync((enum fastclock_sync)first, second))
CLOCK(stop_test_clock,
      (fastclock_test_clock_stop(), FASTCLOCK_STORE(is_driven, false), Py_NewRef(Py_None)))
CLOCK(is_driven, PyBool_FromLong(FASTCLOCK_LOAD(is_driven)))

#define CAPSULE "fastclock.calibration"

static void free_calibration(PyObject *capsule)
{
    fastclock_calibration_free(PyCapsule_GetPointer(capsule, CAPSULE));
}

static PyObject *empty_calibration(void)
{
    struct fastclock_calibration *calibration = fastclock_calibration_new();

    return calibration ? PyCapsule_New(calibration, CAPSULE, free_calibration) : PyErr_NoMemory();
}

CLOCK(new_calibration, empty_calibration())

/* For "O&". */
static int to_calibration(PyObject *object, void *result)
{
    void **calibration = result;

    *calibration = object == Py_None ? NULL : PyCapsule_GetPointer(object, CAPSULE);
    return object == Py_None || *calibration;
}

static PyObject *add_source(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    struct fastclock_calibration *calibration;
    const char *bytes;
    Py_ssize_t size;
    int is_path;

    if (!PyArg_ParseTuple(arguments, "O&y#p", to_calibration, &calibration, &bytes, &size,
                          &is_path))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const int error = is_path ? fastclock_calibration_add_file(calibration, bytes)
                              : fastclock_calibration_add_bytes(calibration, bytes, (size_t)size);
    PyEval_RestoreThread(thread);
    return PyLong_FromLong(error);
}

static PyObject *get_run(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    struct fastclock_calibration *calibration;
    Py_ssize_t number;

    if (!PyArg_ParseTuple(arguments, "O&n", to_calibration, &calibration, &number))
        return NULL;
    const struct fastclock_run *run = fastclock_calibration_run(calibration, (size_t)number);
    if (!run)
        Py_RETURN_NONE;
    return Py_BuildValue("nNy#KKLLK", number,
                         PyUnicode_DecodeUTF8(run->host, (Py_ssize_t)strlen(run->host), "replace"),
                         run->boot_id, (Py_ssize_t)sizeof run->boot_id,
                         (unsigned long long)run->first_counter,
                         (unsigned long long)run->end_counter, (long long)run->first_realtime_ns,
                         (long long)run->end_realtime_ns, (unsigned long long)run->tolerance_ns);
}

static PyObject *get_damage(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    struct fastclock_calibration *calibration;
    Py_ssize_t number;

    if (!PyArg_ParseTuple(arguments, "O&n", to_calibration, &calibration, &number))
        return NULL;
    const struct fastclock_damage *damage =
        fastclock_calibration_damage(calibration, (size_t)number);
    if (!damage)
        Py_RETURN_NONE;
    return Py_BuildValue("KKK", (unsigned long long)damage->source,
                         (unsigned long long)damage->offset, (unsigned long long)damage->bytes);
}

/* In place, through the daemon's history if there is no calibration. Returns whether any value is
 * ambiguous. */
static PyObject *convert(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    struct fastclock_calibration *calibration;
    bool is_ambiguous = false;
    Py_buffer values;
    Py_ssize_t run;
    int is_monotonic;

    if (!PyArg_ParseTuple(arguments, "O&w*np", to_calibration, &calibration, &values, &run,
                          &is_monotonic))
        return NULL;
    const size_t count = (size_t)values.len / sizeof(int64_t);
    PyThreadState *thread = PyEval_SaveThread();
    if (!calibration)
        (is_monotonic ? fastclock_counter_to_monotonic
                      : fastclock_counter_to_realtime)(values.buf, values.buf, count);
    else if (fastclock_calibration_choose(calibration, (size_t)run))
        (is_monotonic ? fastclock_calibration_to_monotonic : fastclock_calibration_to_realtime)(
            calibration, values.buf, values.buf, count);
    for (size_t i = 0; i < count; i++)
        is_ambiguous |= ((const int64_t *)values.buf)[i] == FASTCLOCK_AMBIGUOUS_NS;
    PyEval_RestoreThread(thread);
    PyBuffer_Release(&values);
    if (calibration && (errno = fastclock_calibration_read_error(calibration)) != 0)
        return PyErr_SetFromErrno(PyExc_OSError);
    return PyBool_FromLong(is_ambiguous);
}

static PyMethodDef methods[] = {
    METHOD(time_ns,
           "Nanoseconds since 1970, from a plain read. Unlike time.time_ns's, they can be a\n"
           "microsecond earlier than a time that another thread or process has handed over."),
    METHOD(time, "The same in seconds: unlike time.time, a plain read."),
    METHOD(time_ordered_ns, "As time.time_ns: in order across threads and processes."),
    METHOD(time_ordered, "The same in seconds."),
    METHOD(monotonic_ns, "As time.monotonic_ns: in order across threads and processes."),
    METHOD(monotonic, "The same in seconds."),
    METHOD(tai_ns, "CLOCK_TAI, from a plain read."),
    METHOD(tai_ordered_ns, "The same, in order across threads and processes."),
    METHOD(boottime_ns, "CLOCK_BOOTTIME, which also counts the time in suspend; in order."),
    METHOD(time_coarse_ns, "A recent time: the daemon's coarse time, or else the kernel's."),
    METHOD(monotonic_coarse_ns, "A recent monotonic time, likewise."),
    METHOD(counter, "The raw counter, to record now and convert later."),
    METHOD(is_fast, "Whether a read now would come from the counter."),
    METHOD(version, "The library's."),
    METHOD(embed, "Starts the embedded clock, unless the host's daemon runs. Returns 'fast', or "
                  "why reads will not be."),
    METHOD(attach, "Looks for the segment."),
    METHOD(attach_last_time, "The same; no other call opens a file afterwards."),
    METHOD(status, "The fields of fastclock.Status."),
    METHOD(true_time, "The fields of fastclock.Interval."),
    {"wait_until_past", wait_until_past, METH_VARARGS,
     "wait_until_past($module, realtime_ns, timeout_ns, /)\n--\n\nIt lets other threads run."},
    {"start_test_clock", start_test_clock, METH_VARARGS,
     "start_test_clock($module, time_ns, monotonic_ns, /)\n--\n\n"},
    {"move_test_clock", move_test_clock, METH_VARARGS,
     "move_test_clock($module, advance_ns, step_ns, /)\n--\n\n"},
    {"set_test_sync", set_test_sync, METH_VARARGS,
     "set_test_sync($module, state, error_ns, /)\n--\n\n"},
    {"rfc3339", (PyCFunction)(void (*)(void))rfc3339, METH_FASTCALL,
     "rfc3339($module, ns, digits, offset_minutes, /)\n--\n\n"},
    METHOD(is_driven, "Whether the mock clock is on."),
    METHOD(stop_test_clock, "Returns to the real time."),
    METHOD(new_calibration, "An empty one. The caller keeps two threads from using it at once."),
    {"add_source", add_source, METH_VARARGS,
     "add_source($module, calibration, source, is_path, /)\n--\n\nReturns 0 or an errno value."},
    {"run", get_run, METH_VARARGS,
     "run($module, calibration, number, /)\n--\n\nThe fields of fastclock.Run, or None."},
    {"damage", get_damage, METH_VARARGS,
     "damage($module, calibration, number, /)\n--\n\nThe source, offset and size, or None."},
    {"convert", convert, METH_VARARGS,
     "convert($module, calibration, values, run, monotonic, /)\n--\n\nIn place."},
    {NULL, NULL, 0, NULL},
};

/* The module has no Python state, and the library is safe in any thread. So it allows
 * subinterpreters with their own GIL from 3.12, and needs no GIL from 3.13. One abi3 build serves
 * older versions too, whose headers lack these numbers and whose interpreters refuse them. */
enum {
    SLOT_INTERPRETERS = 3,
    SLOT_GIL = 4
};
static PyModuleDef_Slot slots[] = {
    {SLOT_GIL, (void *)1}, {SLOT_INTERPRETERS, (void *)2}, {0, NULL}};

#define DEFINITION(first_slot)                                                      \
    {                                                                               \
        PyModuleDef_HEAD_INIT, .m_name = "fastclock._native", .m_methods = methods, \
                               .m_slots = slots + (first_slot)                      \
    }
static PyModuleDef definitions[] = {DEFINITION(0), DEFINITION(1), DEFINITION(2)};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    return PyModuleDef_Init(&definitions[(Py_Version < 0x030d0000) + (Py_Version < 0x030c0000)]);
}
