# An Agent Post runtime in core Perl, written from docs/protocols/agent-post-runtime.md alone.
use strict; use warnings; use HTTP::Tiny; use JSON::PP; use Fcntl ':flock';
my ($dir, $self, $json, $child) = (@ENV{qw(AGENT_POST_STATE_DIR AGENT_POST_AGENT_ID)}, JSON::PP->new->utf8);
my %allowed = map { $_ => 1 } split /,/, $ENV{AGENT_POST_ALLOWED_SENDERS};
sub slurp { open my $f, '<', shift or return ''; local $/; <$f> // '' }
sub spew { open my $f, '>', "$_[0].new" or die $!; print $f $_[1]; close $f; rename "$_[0].new", $_[0] }
sub load { $json->decode(slurp("$dir/state") || '{"messages":[],"sends":[]}') }
if (@ARGV && $ARGV[0] eq 'status') { print $json->encode(load()); exit }
open my $lock, '>', "$dir/lock" or die $!;
flock $lock, LOCK_EX | (@ARGV ? 0 : LOCK_NB) or exit;
my $state = load();
sub save { spew("$dir/state", $json->encode($state)) }
if (@ARGV) { $_->{id} eq $ARGV[-1] and @$_{qw(phase attempts)} = ('open', 0) for @{$state->{messages}}; save(); exit }
$SIG{$_} = sub { exit 1 } for qw(ALRM TERM INT); alarm($ENV{TURN_SECONDS} // 60);
END { kill KILL => -$child if $child }
sub call { my ($path, $body) = @_;
  my $r = HTTP::Tiny->new->request($body ? 'POST' : 'GET', "$ENV{AGENT_POST_URL}/api/v1/$path", {$body ? (content => $json->encode($body)) : (),
    headers => {authorization => "Bearer $ENV{AGENT_POST_API_KEY}", 'content-type' => 'application/json'}});
  die "$path: refused\n" if $r->{status} =~ /40[13]/;
  $r->{status} == 200 ? eval { $json->decode($r->{content}) } // {} : {} }
sub model { my ($verb, $m) = @_; spew("$dir/in", $json->encode({body => $m->{body}}));
  unless ($child = fork) { setpgrp; open STDIN, '<', "$dir/in"; open STDOUT, '>', "$dir/out"; $ENV{AGENT_POST_TOOLS} = 'read,reply'; exec $ENV{AGENT_POST_WORKER}, $verb }
  waitpid $child, 0; my $status = $? & 127 ? 1 : $? >> 8; kill KILL => -$child; undef $child; $status }
(call('me')->{id} // '') eq $self or die "not the expected agent\n";
for my $m (@{call('inbox/claim', {limit => 10})->{messages} or die "the inbox cannot be read\n"}) {
  next if model(read => $m);
  my ($saved) = grep { $_->{id} eq $m->{id} } @{$state->{messages}};
  push @{$state->{messages}}, $saved = {%$m{qw(id channel_id sender_id body)}, receipt => 'none', phase => 'open', attempts => 0} unless $saved;
  save();
  my $ack = call('inbox/ack', {acks => [{message_id => $m->{id}, claim_token => $m->{claim_token}}]});
  $saved->{receipt} = 'read', save() if ($ack->{results}[0]{status} // '') =~ /^(already_)?read$/;
}
for my $m (grep { $allowed{$_->{sender_id}} && $_->{phase} eq 'open' && $_->{attempts} < 3 } @{$state->{messages}}) {
  $m->{attempts}++; save();
  my $status = model(work => $m);
  my $out = $status ? {} : $json->decode(slurp("$dir/out"));
  $m->{phase} = {0 => 'done', 3 => 'blocked'}->{$status} // 'open';
  push @{$state->{sends}}, map +{body => $out->{reply}, to => $_, state => 'pending', task => $m->{id}, channel => $m->{channel_id}},
    $out->{to} ? grep { $allowed{$_} } @{$out->{to}} : undef if defined $out->{reply};
  save();
}
for my $s (@{$state->{sends}}) {
  if ($s->{state} eq 'unknown' && !$s->{to}) {
    my $history = call("channels/$s->{channel}/messages?order=newest")->{messages} // [];
    $s->{state} = 'sent' if grep { $_->{sender_id} eq $self && $_->{body} eq $s->{body} } @$history;
  } elsif ($s->{state} =~ /pending|rejected/) {
    next unless $s->{to} || call('limits')->{features}{route_reply_v1};
    $s->{state} = 'unknown'; save();
    my $answer = $s->{to} ? call('messages/direct', {to_agent_ids => [$s->{to}], body => $s->{body}})->{results}[0] : call("messages/$s->{task}/reply", {body => $s->{body}});
    $s->{state} = {sent => 'sent', duplicate => 'sent', rejected => 'rejected'}->{$answer->{status} // ''} // 'unknown';
  }
  save();
}
