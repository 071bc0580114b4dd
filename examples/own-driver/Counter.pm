package Counter;
use strict;
use warnings;

sub new { return bless { total => 0 }, shift }

sub add {
    my ($self, $amount) = @_;
    die "Overflow\n" if $self->{total} + $amount > 100;
    return $self->{total} += $amount;
}

sub total { return shift->{total} }

1;
