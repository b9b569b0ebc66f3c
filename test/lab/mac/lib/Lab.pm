# What the simulated Mac's Perl commands share. It loads no other module, as they have to start fast.
package main;
use strict;

our $LINUX = "/System/Linux/bin";
our $STATE = "/private/var/lab";
our $RUN   = "/private/var/run/lab";
our ($TOOL) = $0 =~ m{([^/]+)$};

sub slurp { open my $file, "<", shift or return undef; local $/; return scalar <$file> }
sub spew { my ($path, $text) = @_; open my $file, ">", $path or fail(1, "$TOOL: $path: $!"); print $file $text }
sub fail { my ($status, $message) = @_; print STDERR "$message\n"; exit $status }
sub not_simulated { fail(70, "simulated Mac: $TOOL @_ is not simulated") }

my %settings;
sub setting {
    %settings = slurp("$STATE/settings") =~ /^(\w+)='(.*)'$/mg unless %settings;
    return $settings{ $_[0] };
}

sub macos_at_least {
    my ($major, $minor) = split /\./, setting("macosVersion");
    return $major * 100 + $minor >= $_[0] * 100 + ($_[1] // 0);
}

sub now { time + setting("clockOffset") }
sub is_translated { $ENV{LAB_TRANSLATED} // setting("rosetta") }
sub machine_type { setting("arch") eq "arm64" && !is_translated() ? "arm64" : "x86_64" }
sub console_user { (owner("/dev/console"))[0] }

sub open_dialog { open my $file, ">>", "$STATE/dialogs" or die $!; print $file "$TOOL: @_\n" }

# BSD getopt: no long options, and the first operand ends the options. Takes them off @ARGV, as [letter, value].
sub option_list {
    my ($spec, $usage_status) = (@_, 1);
    my @options;
    while (@ARGV && $ARGV[0] =~ /^-./s) {
        my $letters = substr shift(@ARGV), 1;
        last if $letters eq "-";
        while (length $letters) {
            my $letter = substr $letters, 0, 1, "";
            my $usage = "usage: $TOOL [-" . ($spec =~ tr/://dr) . "] ...";
            $letter ne ":" && $spec =~ /\Q$letter\E(:?)/ or fail($usage_status, "$TOOL: illegal option -- $letter\n$usage");
            if (!$1) { push @options, [$letter]; next }
            length $letters || @ARGV or fail($usage_status, "$TOOL: option requires an argument -- $letter\n$usage");
            push @options, [$letter, length $letters ? $letters : shift @ARGV];
            last;
        }
    }
    return @options;
}

sub options { map { $_->[0] => $_->[1] // 1 } option_list(@_) }

sub exec_linux { my $name = shift; exec {"$LINUX/$name"} $name, @_ or die "$name: $!\n" }
sub linux_output { my $name = shift; open my $pipe, "-|", "$LINUX/$name", @_ or die $!; local $/; my $text = <$pipe>; close $pipe; $text }

# Extended attributes, by system call. The numbers are those of x86-64, or else of arm64.
my %XATTR_CALLS = -e "/lib64/ld-linux-x86-64.so.2" ? (set => 188, get => 191, list => 194) : (set => 5, get => 8, list => 11);

sub has_attributes { my $path = "$_[0]"; syscall($XATTR_CALLS{list}, $path, 0, 0) > 0 }

# All files have one real owner, so ownership is what chown recorded, or else follows from the place.
sub owner {
    my ($path, $name, $value) = ("$_[0]", "user.lab.owner", "\0" x 256);
    my $length = syscall $XATTR_CALLS{get}, $path, $name, $value, 256;
    if ($length > 0) {
        my ($user, $group) = split /:/, substr $value, 0, $length;
        return ($user, $group // ($user eq "root" ? "wheel" : "staff"));
    }
    my $O_PATH_NOFOLLOW = 010000000 | (-e "/lib64/ld-linux-x86-64.so.2" ? 0400000 : 0100000);
    sysopen my $handle, $path, $O_PATH_NOFOLLOW or return ("root", "wheel");
    local $_ = readlink "/proc/self/fd/" . fileno $handle;
    return ($1, "staff") if m{^/Users/([^/]+)} || m{^/private/var/folders/(?!root/)([^/]+)};
    return (scalar getpwuid($<), "wheel") if m{^/(private/(var/)?tmp|Applications|Volumes)/};
    return ("root", $_ eq "/Applications" ? "admin" : "wheel");
}

sub set_owner {
    my ($path, $name, $value) = ("$_[0]", "user.lab.owner", "$_[1]:$_[2]");
    return syscall($XATTR_CALLS{set}, $path, $name, $value, length $value, 0) == 0;
}

1;
