#!/bin/bash
# Profile files, and the manual's table of their keys.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

gives() {
    run rmasim profile "$1"
    [ "$status" -eq 0 ] && cmp -s out "$2"
}

for file in "$SOURCE_DIR"/platforms/profiles/*.ini; do
    name=$(basename "$file" .ini)
    rmasim profile "$name" >printed.ini
    check "the printed profile $name reads back the same" gives printed.ini printed.ini
done

printf 'inherit = tcp\nmessage.send = 2us\nlock.protocol = queue\n' >clean.ini
rmasim profile clean.ini >clean.out
check "a profile's key overrides its parent's" grep -q '^message.send = 2 us' clean.out
check 'a profile inherits the keys that it does not set' grep -q '^rma.fragment = 8 KiB' clean.out
mkdir 'dé ep'
printf '\xef\xbb\xbf# mine\r\n\r\n inherit\t=\ttcp \r\n; old style\r\n[ message ]\r\nsend=2 µs # why\r\n[lock]\r\n\tprotocol = queue' \
    >'dé ep/saved one.ini'
check 'a profile with a byte-order mark, CRLF, tabs, comments and sections loads the same' \
    gives 'dé ep/saved one.ini' clean.out
echo 'inherit = saved one.ini' >'dé ep/child.ini'
check "an inherited profile is found in its child's folder" gives 'dé ep/child.ini' clean.out

printf 'inherit = tcp\n[collective]\nscan = linear if ranks<4; doubling\n' >one-line.ini
rmasim profile one-line.ini >one-line.out
printf 'inherit = tcp\n[collective]\nscan = linear\tif  ranks<4 ; # few\r\n\n; old style\n  doubling\n' >two-lines.ini
check 'a list of rules goes on after a line that ends in a semicolon' gives two-lines.ini one-line.out
echo 'collective.scan = linear if ranks<4; doubling' >part.ini
printf 'inherit = tcp\ninclude = part.ini\n' >including.ini
check "an included file's keys override the parent's" gives including.ini one-line.out

# refuses PATTERN CONTENT
refuses() {
    printf '%b\n' "$2" >bad.ini
    check "refused: $1" fails 125 "$1" rmasim profile bad.ini
}
refuses "bad.ini:2: unknown key 'lock.colour'" '[lock]\ncolour = red'
refuses 'bad.ini:1: message.send: .* unknown unit' 'message.send = 2 parsecs'
refuses 'bad.ini:1: message.send: .* no unit' 'message.send = 2'
refuses 'bad.ini:1: message.send: .* comma' 'message.send = 2,5us'
refuses 'bad.ini:1: message.send: .* negative' 'message.send = -1us'
refuses 'bad.ini:1: message.send: .* limit of an hour' 'message.send = 2h'
refuses 'bad.ini:1: nic.header: .* past the limit' 'nic.header = 9EB'
refuses "bad.ini:1: lock.protocol: 'spin' is not one of queue, lazy" 'lock.protocol = spin'
refuses 'bad.ini:3: lock.cost is already set on line 1' 'lock.cost = 1us\n[lock]\ncost = 2us'
refuses "bad.ini:1: expected 'key = value'" 'lock.cost 1us'
refuses "bad.ini:2: 'inherit' must come first" 'lock.cost = 1us\ninherit = tcp'
refuses 'bad.ini:1: profiles inherit in a circle' 'inherit = bad.ini'
refuses 'bad.ini:1: .*nowhere' 'inherit = nowhere'
refuses 'bad.ini: it sets no key' '# nothing'
refuses "bad.ini:2: 'include' must come before all keys" 'lock.cost = 1us\ninclude = mpich-collectives'
refuses "bad.ini:2: 'inherit' must come first, and once" 'include = mpich-collectives\ninherit = tcp'
refuses 'bad.ini:1: nowhere: no such part file; those that ship are .*mpich-collectives' 'include = nowhere'
refuses "bad.ini:1: collective.scan: 'ring' is not one of auto, doubling, linear, by-host" 'collective.scan = ring'
refuses 'bad.ini:1: collective.scan: it names no algorithm' 'collective.scan ='
refuses "bad.ini:2: collective.bcast: in the rule 'linear if size<8': 'size' is not one of bytes, total" \
    'collective.bcast = binary if ranks<4;\n  linear if size<8;\n  binomial'
refuses "bad.ini:1: .*'bytes' is not a condition such as" 'collective.bcast = linear if bytes < 8'
refuses "bad.ini:1: .*'8KB' has an unknown unit" 'collective.bcast = linear if bytes<8KB'
refuses 'bad.ini:1: .*it divides by 0' 'collective.bcast = linear if ranks<bytes/0'
refuses "bad.ini:1: .*a condition must follow 'if'" 'collective.bcast = linear if'
refuses "bad.ini:1: .*'bytes<8' is no option" 'collective.bcast = linear bytes<8'
refuses "bad.ini:1: .*has no option 'radix='" 'collective.bcast = binomial radix=4'
refuses "bad.ini:1: .*'radix=' needs a whole number from 2" 'collective.bcast = knomial radix=1'
refuses "bad.ini:1: .*'radix=' is given twice" 'collective.bcast = knomial radix=2 radix=3'
refuses 'bad.ini:1: .*at most 6 conditions' "collective.bcast = linear if$(printf ' ranks>%d' {1..7})"
refuses "bad.ini:2: .*the rule 'binary' can never apply" 'collective.bcast = linear;\n  binary'
refuses 'bad.ini:2: a rule without a key' 'collective.bcast = linear if ranks<4\n  binary if bytes<=8'
refuses 'lock.all=leader needs lock.protocol=atomic' 'lock.all = leader'

check 'the manual has every key; tools/update-profile-keys mends it' \
    diff <(sed -n '/^net.model = /,/^```/p' "$SOURCE_DIR/docs/profiles.md" | sed '$d') <(rmasim profile ideal)
