# Puts a program in a Seatbelt sandbox, and proves from inside that it holds. It is Perl, which every Mac has.
#
#   run RULE... -- PROGRAM...   becomes the program, or fails
#   check RULE...               leaves nothing behind, and prints why `run` would fail
#   print RULE...               prints the profile
#
# components/sandbox/seatbelt.ts makes the rules. Each is NAME=VALUE, and most may be repeated:
#
#   read, write, hide   a path that is read-only, writable or unreadable. The longest decides
#   folder, file        made if it is missing, so that the agent cannot put a link there
#   distrust            a path that is refused if a link leads it to something protected
#   socket              a path in which no socket may be connected to
#   python              a Python whose whole installation is read-only
#   connect, listen     with `network`, the only ports of this machine that may be used
#   strict, network     switches
#   record              a file that is told, once the proof has passed, which process started this one
#   commands            a folder of ours that goes first on the PATH
use strict;

my $mode = shift;
my %given;
while (defined(my $word = shift)) {
    last if $word eq "--";
    my ($name, $value) = split /=/, $word, 2;
    push @{ $given{$name} }, $value;
}

sub all { map { @{ $given{$_} // [] } } @_ }
sub within { index("$_[0]/", $_[1] =~ s{/?\z}{/}r) == 0 }
sub overlap { within($_[0], $_[1]) || within($_[1], $_[0]) }
sub parent { $_[0] =~ s{/[^/]*\z}{}r }

sub refuse {
    my ($cause, $problem) = @_;
    die "hermes-fleet: the sandbox cannot be enforced: $problem\n" if $mode ne "check";
    print "$cause: $problem\n";
    exit;
}

# A part that is just * stands for every name in its folder.
sub expand {
    map {
        my ($folder, $rest) = split m{/\*/}, $_, 2;
        my $listing;
        !defined $rest ? $folder
          : opendir($listing, $folder) ? expand(map { "$folder/$_/$rest" } grep { !/^\.\.?\z/ && -d "$folder/$_" } readdir $listing)
          : ();
    } @_;
}

# Seatbelt sees only real paths, such as /private/tmp for /tmp. Returns that, then each folder and link on the way.
sub resolve {
    my $path = shift;
    my ($real, $links, @passed) = ("", 0);
    my @parts = split m{/}, $path;
    while (@parts) {
        my $part = shift @parts;
        next if $part eq "" || $part eq ".";
        if ($part eq "..") { $real = parent($real); next }
        push @passed, "$real/$part";
        my $target = -l $passed[-1] ? readlink $passed[-1] : undef;
        if (!defined $target) { $real = $passed[-1]; next }
        ++$links <= 32 or refuse(path => "$path is a loop of links");
        $real = "" if $target =~ m{^/};
        unshift @parts, split m{/}, $target;
    }
    return ($real || "/", @passed);
}

sub real { (resolve(shift))[0] }

sub refuse_bad_links {
    my %protected = map { $_ => real($_) } expand(all qw(read hide));
    for my $path (expand(all "distrust")) {
        my $real = real($path);
        for my $other (grep { overlap($real, $protected{$_}) && !overlap($path, $_) } sort keys %protected) {
            refuse(path => "$path is a link that leads to $real, which would undo the protection of $other");
        }
    }
}

sub make_folder { my $path = shift; -l $path || -e $path || $path eq "" or make_folder(parent($path)), mkdir $path, 0700 }

sub make_missing {
    make_folder($_) for expand(all qw(folder commands));
    for (grep { !-l && !-e } expand(all "file")) { open my $file, ">>", $_ }
    # Hermes asks launchctl about itself, and expects a refusal, but not a program that it may not start.
    symlink "/usr/bin/false", "$_/launchctl" for all "commands";
}

# Each real path's access, and what must not be renamed because a rule would then miss it.
sub plan {
    my (%access, %pinned);
    my @installations = grep { m{^/[^/]+/[^/]+/[^/]+/} } map { real($_) =~ m{^(.*)/bin/[^/]+\z}s } all "python";
    for my $access (qw(write read hide)) {
        for my $path (expand(all $access), $access eq "read" ? @installations : ()) {
            next if $access eq "write" && !-e $path;
            my ($real, @passed) = resolve($path);
            $access{$real} = $access;
            $pinned{$_} = 1 for grep { -l || -e } @passed;
        }
    }
    return (\%access, [sort keys %pinned]);
}

sub string { '"' . (shift =~ s/(["\\])/\\$1/gr) . '"' }
sub filters { my $name = shift; map { "($name " . string($_) . ")" } @_ }
sub rule { my ($start, @filters) = @_; @filters ? "($start @filters)" : () }

# Of the rules that match, the last decides. So shorter paths come first.
sub file_rules {
    my ($access, $pinned) = @_;
    my @paths = sort { length $a <=> length $b || $a cmp $b } keys %$access;
    my @hidden = grep { $access->{$_} eq "hide" } @paths;
    my (@rules, %on_the_way);
    for my $path (@paths) {
        my @filter = filters(subpath => $path);
        push @rules, rule($access->{$path} eq "write" ? "allow file-write*" : "deny file-write*", @filter);
        # Names and sizes stay visible, since Python takes a refusal to look for an error, and not for an absence.
        if ($access->{$path} eq "hide") {
            push @rules, rule("deny file-read-data", @filter);
        } elsif (grep { within($path, $_) } @hidden) {
            push @rules, rule("allow file-read-data", @filter);
            for (my $above = parent($path); grep { within($above, $_) } @hidden; $above = parent($above)) {
                $on_the_way{$above} = 1;
            }
        }
    }
    my $rules = [@rules, rule("allow file-read-data", filters(literal => sort keys %on_the_way))];
    return ([@$rules, rule("deny file-write-unlink", filters(literal => @$pinned))], \%on_the_way);
}

sub sockets { map { "(remote unix-socket $_)" } @_ }

sub network_rules {
    my $access = shift;
    my @own = grep { $access->{$_} eq "write" } sort keys %$access;
    my @system = filters("path-literal", "/private/var/run/syslog", $given{network} ? () : "/private/var/run/mDNSResponder");
    my @rules;
    if ($given{network}) {
        push @rules, "(deny network-outbound)", '(deny network-inbound (local ip "*:*"))';
        push @rules, rule("allow network-outbound", filters("remote ip", map { "localhost:$_" } all qw(connect listen)));
        push @rules, rule("allow network-inbound", filters("local ip", map { "*:$_" } all "listen"));
    }
    if ($given{strict}) {
        push @rules, "(deny network-outbound (remote unix-socket))";
        push @rules, rule("allow network-outbound", sockets(@system, filters(subpath => @own)));
        # ssh-agent and tmux listen in the temporary folder.
        push @rules, rule("deny network-outbound", sockets('(path-regex #"^/private/tmp/(com[.]apple[.]launchd[.]|tmux-)")'));
    }
    return (@rules, rule("deny network-outbound", sockets(filters(subpath => map { real($_) } all "socket"))));
}

# Each of these would have something started, stopped or configured outside the sandbox. No set-uid program runs in
# one, which ends sudo and crontab. ps is set-uid too, but only reads, and Hermes needs it.
my @WAYS_OUT = (
    "(deny job-creation)", "(deny lsopen)", "(deny appleevent-send)", "(deny user-preference-write)",
    "(deny signal)", "(allow signal (target same-sandbox))",
    '(deny process-exec (literal "/bin/launchctl"))',
    '(allow process-exec (literal "/bin/ps") (with no-sandbox))',
);

# This runs inside. Its arguments are things to try, each of which must fail, and then the program.
my $PROOF = <<'END';
use strict;
my $record;
my %succeeds = (
    write => sub {
        my $path = shift;
        return -f $path && open(my $file, ">>", $path) if !-d $path;
        return mkdir("$path/.hermes-fleet-proof.$$") && (rmdir("$path/.hermes-fleet-proof.$$"), 1);
    },
    read   => sub { my $path = shift; -d $path ? opendir(my $folder, $path) : -f $path && open(my $file, "<", $path) },
    signal => sub { kill CONT => shift },
    reach  => sub {
        require Socket;
        socket my $client, Socket::AF_INET(), Socket::SOCK_STREAM(), 0 or die "socket: $!\n";
        connect $client, Socket::pack_sockaddr_in((split /:/, shift)[1], Socket::INADDR_LOOPBACK());
    },
    close  => sub { open my $file, "<&=", shift; 0 },
    record => sub { open $record, ">&=", shift; 0 },
);
while ((my $word = shift) ne "--") {
    my ($try, $what) = split /=/, $word, 2;
    die "hermes-fleet: the sandbox cannot be enforced: the system let it $try $what\n" if $succeeds{$try}->($what);
}
if ($record) { print $record getppid, "\n"; close $record }
exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\n";
END

# What the proof is handed stays open across exec, and is closed before the program starts.
$^F = 255;
my ($listener, $record);

sub things_to_try {
    my ($access, $on_the_way) = @_;
    my @protected = grep { $access->{$_} ne "write" && -e } sort keys %$access;
    my @tries = ((map { "write=$_" } @protected), "signal=" . getppid);
    push @tries, map { "read=$_" } grep { $access->{$_} eq "hide" && !$on_the_way->{$_} } @protected;
    push @tries, "write=" . real($ENV{HOME}) if $given{strict} && !grep { $access->{$_} eq "write" && within(real($ENV{HOME}), $_) } keys %$access;
    return @tries if !$given{network};
    require Socket;
    socket($listener, Socket::AF_INET(), Socket::SOCK_STREAM(), 0)
      && bind($listener, Socket::pack_sockaddr_in(0, Socket::INADDR_LOOPBACK()))
      && listen($listener, 1)
      or refuse(host => "no port could be opened for the proof: $!");
    my ($port) = Socket::unpack_sockaddr_in(getsockname $listener);
    return (@tries, "reach=localhost:$port", "close=" . fileno $listener);
}

refuse_bad_links();
make_missing() if $mode eq "run";
my ($access, $pinned) = plan();
my ($file_rules, $on_the_way) = file_rules($access, $pinned);
my $profile = join "\n", "(version 1)", "(allow default)", @$file_rules, network_rules($access), @WAYS_OUT, "";
if ($mode eq "print") { print $profile; exit }

my @tries = things_to_try($access, $on_the_way);
my @sandboxed = ("/usr/bin/sandbox-exec", "-p", $profile, "/usr/bin/perl", "-e", $PROOF, "--");
if ($mode eq "check") {
    my $child = open(my $output, "-|") // refuse(host => "fork: $!");
    if (!$child) { open STDERR, ">&", STDOUT; exec @sandboxed, @tries, "--", "/usr/bin/true" or die "$sandboxed[0]: $!\n" }
    my ($said) = <$output>;
    refuse(host => ($said // "its proof ended with status $?") =~ s/^hermes-fleet: [^:]*: |\n//gr) if !close $output;
    exit;
}
# A full disk must not keep the program from starting.
for (all "record") { push @tries, "record=" . fileno $record if open $record, ">", $_ }
$ENV{PATH} = join ":", all("commands"), $ENV{PATH};
exec @sandboxed, @tries, "--", @ARGV or refuse(host => "$sandboxed[0]: $!");
