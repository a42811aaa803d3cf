# For RHEL 9 and its rebuilds. It uses no macro that Debian's rpm lacks, so that it is built and
# tested there too.
%global about %{expand:fastclock lets programs read the kernel's time at the cost of one read of the
CPU's counter, with the same result in every process.}
%global units fastclockd.service fastclockd-retry.timer fastclock-metrics.timer fastclock-record.service
%{!?_unitdir:%global _unitdir %{_prefix}/lib/systemd/system}
%{!?_sysusersdir:%global _sysusersdir %{_prefix}/lib/sysusers.d}
%{!?_tmpfilesdir:%global _tmpfilesdir %{_prefix}/lib/tmpfiles.d}
# As in the Debian packages: the static library must link with any compiler.
%global _lto_cflags %{nil}

Name:           fastclock
Version:        0.5.0
Release:        1%{?dist}
Summary:        Shared CPU counter clock: daemon and tool
License:        LicenseRef-All-Rights-Reserved
Group:          System Environment/Daemons
Source0:        fastclock-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  java-17-openjdk-devel
BuildRequires:  meson >= 0.61
BuildRequires:  pkgconfig(inih)
BuildRequires:  pkgconfig(json-c)
BuildRequires:  pkgconfig(libevent)
BuildRequires:  pkgconfig(libsystemd)
BuildRequires:  pkgconfig(liburing) >= 2.0
BuildRequires:  scdoc
Requires:       libfastclock-client1%{?_isa} = %{version}-%{release}
Requires(post): systemd

%description
%{about}

This package has the daemon, which publishes the counter's calibration in
shared memory; fastclockctl, which inspects it; and the preload library, for
programs that cannot be rebuilt.

%package -n libfastclock-client1
Summary:        Shared CPU counter clock: client library
Group:          System Environment/Libraries

%description -n libfastclock-client1
%{about}

This package has the client library. Without the daemon, it uses the kernel's
clock.

%package -n libfastclock-client-devel
Summary:        Shared CPU counter clock: development files
Group:          Development/Libraries
Requires:       libfastclock-client1%{?_isa} = %{version}-%{release}

%description -n libfastclock-client-devel
%{about}

This package has the C and C++ headers and the static library.

%package -n libfastclock-java
Summary:        Shared CPU counter clock: Java library
Group:          Development/Libraries

%description -n libfastclock-java
%{about}

This package has the jar, for JDK 17 or later, and its native library.

%prep
%setup -q

%build
%{?set_build_flags}
meson setup build --wrap-mode=nodownload --prefix=%{_prefix} --libdir=%{_lib} \
    --sbindir=%{_sbindir} -Db_pie=true -Djava=enabled -Dman=enabled
meson compile -C build

%install
# RHEL's rpm strips and compresses by itself, and Debian's does neither.
meson install -C build --no-rebuild --destdir %{buildroot} %{!?_enable_debug_packages:--strip}
gzip -9n %{buildroot}%{_mandir}/man*/*
# Not a library to link with, so it has a folder of its own. The link is for LD_PRELOAD.
mv %{buildroot}%{_libdir}/libfastclock-preload.so %{buildroot}%{_libdir}/fastclock
ln -s fastclock/libfastclock-preload.so %{buildroot}%{_libdir}
install -D -m 644 systemd/fastclockd.conf %{buildroot}%{_sysconfdir}/fastclock/fastclockd.conf
install -D -m 644 -t %{buildroot}%{_sysconfdir}/cdi build/containers/fastclock.cdi.json
install -D -m 644 -t %{buildroot}%{_datadir}/selinux/packages rpm/fastclock.cil

# As is usual with RPM, installing starts nothing.
%post
systemd-sysusers %{_sysusersdir}/fastclock.conf || :
systemd-tmpfiles --create %{_tmpfilesdir}/fastclock.conf || :
if command -v semodule >/dev/null; then
    semodule --priority 200 --install %{_datadir}/selinux/packages/fastclock.cil || :
fi
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
fi

%preun
if [ "$1" -eq 0 ]; then
    systemctl disable --now %{units} >/dev/null 2>&1 || :
    semodule --priority 200 --remove fastclock >/dev/null 2>&1 || :
fi

%postun
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    if [ "$1" -ge 1 ]; then
        systemctl try-restart fastclockd.service || :
    fi
fi

%post -n libfastclock-client1 -p /sbin/ldconfig

%postun -n libfastclock-client1 -p /sbin/ldconfig

%files
%dir %{_sysconfdir}/fastclock
%config(noreplace) %{_sysconfdir}/fastclock/fastclockd.conf
%dir %{_sysconfdir}/cdi
%config(noreplace) %{_sysconfdir}/cdi/fastclock.cdi.json
%{_bindir}/fastclockctl
%{_sbindir}/fastclockd
%{_libdir}/fastclock
%{_libdir}/libfastclock-preload.so
%{_unitdir}/fastclock*
%{_sysusersdir}/fastclock.conf
%{_tmpfilesdir}/fastclock.conf
%{_prefix}/lib/udev/rules.d/60-fastclock.rules
%{_datadir}/selinux/packages/fastclock.cil
%{_datadir}/bash-completion/completions/fastclockctl
%doc %{_datadir}/doc/fastclock
%doc %{_mandir}/man[158]/*

%files -n libfastclock-client1
%{_libdir}/libfastclock-client.so.1*

%files -n libfastclock-client-devel
%{_includedir}/fastclock*
%{_libdir}/cmake/fastclock
%{_libdir}/libfastclock-client.a
%{_libdir}/libfastclock-client.so
%{_libdir}/libfastclock-embedded.a
%{_libdir}/pkgconfig/fastclock-*.pc
%doc %{_mandir}/man3/*

%files -n libfastclock-java
%{_datadir}/java/fastclock.jar
%{_libdir}/jni

%changelog
* Wed Dec 30 2026 fastclock maintainers <maintainers@fastclock.example> - 0.5.0-1
- The changes and upgrade steps are in debian/changelog.

* Tue Dec 29 2026 fastclock maintainers <maintainers@fastclock.example> - 0.4.0-1
- The changes and upgrade steps are in debian/changelog.

* Fri Dec 25 2026 fastclock maintainers <maintainers@fastclock.example> - 0.3.0-1
- The changes and upgrade steps are in debian/changelog.

* Fri Dec 25 2026 fastclock maintainers <maintainers@fastclock.example> - 0.2.0-1
- First RPM release.
