#include "guest_watch.h"

#include "daemon/system/log.h"
#include "daemon/system/wait.h"
#include "daemon/utc/hypervisor.h"
#include "daemon/utc/sources/ask.h"

/* udev can load KVM's driver, or open its device to the daemon, at any time. */
#define SEARCH_INTERVAL_NS (4 * NS_PER_S)
#define KVM_INTERVAL_NS (500 * NS_PER_MS)

/* KVM's clock asks the host at each read, so any one reading shows a pause. The read fails unless
 * the host itself runs on its counter. */
static bool read_kvm_clock(struct guest_watch *guest, int64_t raw_ns,
                           struct witness_reading *reading)
{
    struct phc_reading kvm;

    if (!guest->has_kvm_clock && raw_ns >= guest->search_due_ns) {
        guest->search_due_ns = raw_ns + SEARCH_INTERVAL_NS;
        guest->kvm_clock = ask_for_kvm_clock();
        guest->has_kvm_clock = guest->kvm_clock >= 0;
    }
    guest->has_kvm_clock = guest->has_kvm_clock && ask_phc(guest->kvm_clock, 1, &kvm) &&
                           kvm.ns > 0 && kvm.ns < INT64_MAX / 2;
    if (guest->has_kvm_clock)
        *reading =
            (struct witness_reading){kvm.raw_ns - kvm.blur_ns, kvm.raw_ns + kvm.blur_ns, kvm.ns};
    return guest->has_kvm_clock;
}

/* The main thread takes a watch at its next wake-up. It is woken at once only for a pause. */
static void post(const struct pause_watch *watch, bool is_urgent, struct mailbox *mailbox)
{
    for (; is_urgent && FASTCLOCK_LOAD(mailbox->has_watch);
         nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL))
        wakeup_send(mailbox->main_wakeup);
    if (FASTCLOCK_LOAD(mailbox->has_watch))
        return;
    mailbox->watch = *watch;
    FASTCLOCK_STORE(mailbox->has_watch, true);
    if (is_urgent)
        wakeup_send(mailbox->main_wakeup);
}

int64_t guest_watch_run(struct guest_watch *guest, struct mailbox *mailbox)
{
    const int64_t raw_ns = host_clock_ns(CLOCK_MONOTONIC_RAW);
    const struct pause_watch before = guest->watch;
    struct witness_reading reading;

    if (raw_ns >= guest->read_due_ns &&
        (read_kvm_clock(guest, raw_ns, &reading) || read_rtc(&reading))) {
        if (!guest->is_announced || reading.step_ns != before.last.step_ns)
            log_event(EVENT_UTC, LOG_INFO, "watching %s for pauses",
                      guest->has_kvm_clock ? "KVM's clock" : "the RTC");
        guest->is_announced = true;
        pause_watch_take(&guest->watch, &reading);
        guest->read_due_ns = guest->has_kvm_clock
                                 ? raw_ns + KVM_INTERVAL_NS
                                 : pause_watch_due_ns(&guest->watch, reading.after_ns);
    } else if (raw_ns >= guest->read_due_ns) {
        guest->read_due_ns = raw_ns + SEARCH_INTERVAL_NS;
    }
    post(&guest->watch, guest->watch.pauses != before.pauses, mailbox);
    return later_of(guest->read_due_ns - host_clock_ns(CLOCK_MONOTONIC_RAW), 0);
}
