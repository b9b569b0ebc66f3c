package main;
use strict;
use Lab;

my $TICKS_PER_SECOND = 100;

sub all_pids { opendir my $proc, "/proc" or die $!; sort { $a <=> $b } grep { /^\d+$/ } readdir $proc }

# What ps and pgrep know of a process, or nothing if it has gone.
sub process {
    my $pid = shift;
    my ($name, $rest) = slurp("/proc/$pid/stat") =~ /\((.*)\) (.*)/s or return;
    my @stat = split " ", $rest;
    my @argv = split /\0/, slurp("/proc/$pid/cmdline");
    my ($uid) = split " ", slurp("/proc/$pid/uid_map");
    ($name, @argv) = ("launchd", "/sbin/launchd") if $pid == 1;
    return {
        pid => $pid + 0, ppid => $stat[1], pgid => $stat[2], sess => 0, state => $stat[0], tty => "??", nice => $stat[16],
        uid => defined getpwuid($uid) ? $uid : 0,
        ucomm => $name, comm => $argv[0] // "<defunct>", command => @argv ? "@argv" : "<defunct>",
        rss => $stat[21] * 4, vsz => $stat[20] >> 10,
        cpu_seconds => ($stat[11] + $stat[12]) / $TICKS_PER_SECOND,
        start_ticks => $stat[19],
    };
}

# Linux gives the boot time in whole seconds, which keeps a process's start the same at every reading.
sub started_at { (slurp("/proc/stat") =~ /^btime (\d+)/m)[0] + int($_[0]{start_ticks} / $TICKS_PER_SECOND) }
sub age { int((split " ", slurp("/proc/uptime"))[0] - $_[0]{start_ticks} / $TICKS_PER_SECOND) }
sub uids { map { /^\d+$/ ? $_ : scalar getpwnam $_ } split /,/, shift }

1;
