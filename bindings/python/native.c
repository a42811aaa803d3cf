/* fastclock._native. Python calls these directly: a wrapper would cost more than the read. */
#include <Python.h>

#include <fastclock.h>

#define CLOCK(name, result)                                                             \
    static PyObject *get_##name(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none)) \
    {                                                                                   \
        return result;                                                                  \
    }
#define METHOD(name, text)                                                \
    {                                                                     \
#name, get_##name, METH_NOARGS, #name "($module, /)\n--\n\n" text \
    }

/* In two parts, as a double cannot hold every nanosecond since 1970. */
static PyObject *seconds(int64_t ns)
{
    const int64_t whole = ns / 1000000000;

    return PyFloat_FromDouble((double)whole + (double)(ns % 1000000000) / 1e9);
}

CLOCK(time_ns, PyLong_FromLongLong(fastclock_realtime_ns()))
CLOCK(time, seconds(fastclock_realtime_ns()))
CLOCK(monotonic_ns, PyLong_FromLongLong(fastclock_monotonic_ordered_ns()))
CLOCK(monotonic, seconds(fastclock_monotonic_ordered_ns()))
CLOCK(time_coarse_ns, PyLong_FromLongLong(fastclock_realtime_coarse_ns()))
CLOCK(monotonic_coarse_ns, PyLong_FromLongLong(fastclock_monotonic_coarse_ns()))
CLOCK(is_fast, PyBool_FromLong(fastclock_is_fast()))

static PyObject *get_status(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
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

static PyObject *get_true_time(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
{
    struct fastclock_interval interval;
    const int state = fastclock_true_time(&interval);

    return Py_BuildValue("LLi", (long long)interval.earliest_ns, (long long)interval.latest_ns,
                         state);
}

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

static PyMethodDef methods[] = {
    METHOD(time_ns, "Nanoseconds since 1970, as time.time_ns gives them."),
    METHOD(time, "Seconds since 1970, as time.time gives them."),
    METHOD(monotonic_ns, "As time.monotonic_ns: in order across threads and processes."),
    METHOD(monotonic, "The same in seconds."),
    METHOD(time_coarse_ns, "A recent time: the daemon's last tick, or else the kernel's."),
    METHOD(monotonic_coarse_ns, "A recent monotonic time, likewise."),
    METHOD(is_fast, "Whether a read now would come from the counter."),
    METHOD(status, "The fields of fastclock.Status."),
    METHOD(true_time, "The fields of fastclock.Interval."),
    {"wait_until_past", wait_until_past, METH_VARARGS,
     "wait_until_past($module, realtime_ns, timeout_ns, /)\n--\n\nIt lets other threads run."},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "fastclock._native",
                                 .m_methods = methods};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    return PyModuleDef_Init(&definition);
}
