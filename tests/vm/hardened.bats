#!/usr/bin/env bats
# A guest like a trading host: the RPM packages, CPU 1 isolated, and no user, network or UTS
# namespaces. The tests follow on from each other.
# shellcheck source=tests/vm/guest.bash
. /vmtest/guest.bash

unit_is() {
    [[ $(systemctl show --value --property ActiveState "$1") == "$2" ]]
}

# The guest's libraries are known to dpkg, not to rpm.
rpm_install() {
    rpm --force-debian --nodeps "$@" /vmtest/current/*.rpm
    echo /usr/lib64 >/etc/ld.so.conf.d/rpm.conf
    ldconfig
}

@test "the directory is there for containers before the daemon has run, and from each boot" {
    rpm_install --install
    unit_is fastclockd inactive
    [[ $(stat -c '%U %a' /run/fastclock) == 'fastclock 755' ]]
    rmdir /run/fastclock
    systemd-tmpfiles --create --boot --prefix /run/fastclock
    [[ -d /run/fastclock ]]
}

@test "the unit starts with those namespaces forbidden" {
    for kind in user net uts; do
        echo 0 >"/proc/sys/user/max_${kind}_namespaces"
    done
    systemctl enable --now fastclockd
    eventually status_is '.fast and .daemon.cpu == 0'
    fastclockctl run -- grep -q /run/fastclock/clock /proc/self/maps
}

@test "every thread keeps off the isolated CPU, until CPU= names it" {
    pid=$(daemon_pid)
    [[ $(cat "/proc/$pid"/task/*/status | grep Cpus_allowed_list | sort -u) == *$'\t0' ]]
    configure CPU=1
    eventually status_is '.fast and .daemon.cpu == 1'
    systemctl restart fastclockd
    eventually status_is '.fast and .daemon.cpu == 1'
    configure
    # An emulated CPU on a busy host may not answer in time.
    eventually sh -c "fastclockctl check | grep 'the counters of 2 CPUs agree'"
}

@test "an upgrade restarts the daemon under running clients" {
    pid=$(daemon_pid)
    rpm_install --upgrade --replacepkgs
    rpm --query --scripts fastclock | sed -n '/^postuninstall/,$p' | sed 1d | sh -s 1
    eventually status_is ".fast and .daemon.pid != $pid"
    eventually readers_are fast
}

@test "a lasting failure backs off, and the daemon returns once it is mended" {
    # Ten starts must fit in the unit's minute. An emulated CPU manages that only if it has nothing
    # else to do, so the readers and this test's polling move to the isolated one.
    for pid in "$BASHPID" $(pidof readers); do
        taskset --cpu-list --pid 1 "$pid"
    done
    systemctl stop fastclockd
    mv /run/fastclock/clock{,.saved}
    mkdir /run/fastclock/clock
    run ! systemctl start fastclockd
    SECONDS=0
    PATIENCE_S=60 eventually unit_is fastclockd-retry.timer active
    note "it backed off after $SECONDS s"
    tries=$(journal_has segment 'is not a regular file' | wc -l)
    sleep 5
    (($(journal_has segment 'is not a regular file' | wc -l) == tries && tries <= 10))
    rmdir /run/fastclock/clock
    PATIENCE_S=90 eventually status_is .fast
}

@test "stopping a failed daemon calls the retry off" {
    echo nonsense >/etc/fastclock/fastclockd.conf
    run ! systemctl restart fastclockd
    eventually unit_is fastclockd-retry.timer active
    systemctl stop fastclockd
    unit_is fastclockd-retry.timer inactive
    : >/etc/fastclock/fastclockd.conf
    systemctl start fastclockd
}

@test "removal stops the daemon, and leaves clients on the kernel's clock" {
    eventually readers_are fast
    rpm --force-debian --erase fastclock
    eventually readers_are slow
    unit_is fastclockd inactive
}
