# A driver for Perl classes whose arguments and results are small integers. An exception is known by its text.
use strict;
use warnings;
use JSON::PP;

open my $requests, '<&', \*STDIN  or die $!;
open my $answers,  '>&', \*STDOUT or die $!;
open STDIN,  '<',  '/dev/null' or die $!;
open STDOUT, '>&', \*STDERR    or die $!;
$answers->autoflush;

my (@definitions, @exceptions, %objects);

sub answer { print {$answers} encode_json(shift), "\n"; return }

sub compile {
    my $definition = shift;
    my $source = $definition->{source} =~ s/\$(\d+)/\$_[$1]/gr;
    require "$definition->{implementation}.pm";
    return { %$definition, code => eval "sub { my (\$class, \$self) = (shift, \$_[0]); $source }" || die $@ };
}

sub perform {
    my ($number, $handle, $arguments) = @_;
    my $definition = $definitions[$number];
    my $value;
    if (!eval { $value = $definition->{code}->($definition->{implementation}, $objects{$handle}, @$arguments); 1 }) {
        chomp(my $text = $@);
        return { raised => { type => $text, message => '', matches => [ grep { $_ eq $text } @exceptions ] } };
    }
    $objects{$handle} = $value if $definition->{role} eq 'create';
    return { value => $definition->{result} ? 0 + $value : undef };
}

while (my $line = <$requests>) {
    my $request = decode_json($line);
    if ($request->{request} eq 'hello') {
        push @INC, @{ $request->{path} };
        answer({ protocol => 1, capabilities => ['objects'] });
    } elsif ($request->{request} eq 'define') {
        @exceptions = @{ $request->{exceptions} };
        my $compiled = eval { @definitions = map { compile($_) } @{ $request->{definitions} }; 1 };
        answer($compiled ? { problems => [] } : { error => $@ });
    } elsif ($request->{request} eq 'run') {
        %objects = () if $request->{fresh};
        answer(perform(@$_)) for @{ $request->{calls} };
    } else {
        answer({ error => "the driver has no request `$request->{request}`" });
    }
}
