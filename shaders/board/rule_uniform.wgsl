// `next_rows` for whichever two-state rule the uniform selects, so that a new rule runs at once, with nothing to
// compile.
//
// Conway's rule and Green vs. Red go through bit-sliced adders. Any other rule is evaluated as a polynomial over GF(2),
// its algebraic normal form.

#import board/atlas
#import board/row
#import board/interleave
#import host/exchange
#import host { ROWS }

// The cells to the west of a row, itself and those to the east; or the low bit of their sum, itself and the high bit.
struct Parts {
    first: Row,
    middle: Row,
    last: Row,
}

// The west, middle and east cells of an interleaved row.
fn parts(row: Row) -> Parts {
    let west = Row(vec4(rotate_right(row.halo, 27u), row.cells.xyz), row.cells.w);
    let east = Row(vec4(row.cells.yzw, row.halo), rotate_right(row.cells.x, 5u));
    return Parts(west, row, east);
}

// A full adder. The sum goes in `first` and the carry in `last`, and `middle` is kept.
fn summed(cells: Parts) -> Parts {
    let differ = xor_row(cells.first, cells.last);
    let carry = or_row(and_row(differ, cells.middle), and_row(cells.first, cells.last));
    return Parts(xor_row(differ, cells.middle), cells.middle, carry);
}

// `base`, flipped by `change` where `when` is set.
fn flip(base: Row, when: Row, change: Row) -> Row {
    return xor_row(base, and_row(when, change));
}

// Conway's rule, or Green vs. Red, from the bits of the sum of all nine cells.
fn counted(above: Parts, own: Parts, below: Parts) -> Row {
    let a = summed(above);
    let b = summed(own);
    let c = summed(below);
    let low = summed(Parts(a.first, b.first, c.first));
    let high = summed(Parts(a.last, b.last, c.last));
    let twos = xor_row(low.last, high.first);
    let fours = flip(high.last, low.last, high.first);
    let none = plain_row(0u);
    let live = own.middle;
    // Sums of 8 and 9 look like 0 and 1, and give a dead cell just the same.
    let three = and_row(low.first, twos);
    let four = choose_row(low.first, none, live);
    // Six neighbours make a sum of 6 for a dead cell, and of 7 for a live one.
    let six = choose_row(xor_row(low.first, live), none, plain_row(select(0u, ALL, work.rule.kind == GREEN_RED)));
    return choose_row(fours, choose_row(twos, six, four), three);
}

// `linear`, `quadratic` and `cubic` are the polynomials in one, two and three cells whose coefficients are the low bits
// of `terms`.
fn linear(terms: u32, x: Row) -> Row {
    return flip(plain_row(0u - (terms & 1u)), x, plain_row(0u - ((terms >> 1u) & 1u)));
}

fn quadratic(terms: u32, row: Parts) -> Row {
    return flip(linear(terms, row.last), row.middle, linear(terms >> 2u, row.last));
}

fn cubic(terms: u32, row: Parts) -> Row {
    return flip(quadratic(terms, row), row.first, quadratic(terms >> 4u, row));
}

// `cells` if bit `bit` of `product` is set, and all ones otherwise.
fn factor(product: u32, bit: u32, cells: Row) -> Row {
    let absent = ((product >> bit) & 1u) - 1u;
    return Row(cells.cells | vec4(absent), cells.halo | absent);
}

// The table as a polynomial: for each product of the first five cells, a polynomial in the last four.
fn tabled(above: Parts, own: Parts, below: Parts) -> Row {
    var sum = plain_row(0u);
    for (var product = 0u; product < 32u; product++) {
        let terms = work.rule.table[product / 4u][product % 4u];
        let top = and_row(and_row(factor(product, 4u, above.first), factor(product, 3u, above.middle)), factor(product, 2u, above.last));
        let when = and_row(top, and_row(factor(product, 1u, own.first), factor(product, 0u, own.middle)));
        sum = flip(sum, when, flip(cubic(terms, below), own.last, cubic(terms >> 8u, below)));
    }
    return sum;
}

fn next_row(above: Parts, own: Parts, below: Parts) -> Row {
    var next: Row;
    if work.rule.kind <= GREEN_RED {
        next = counted(above, own, below);
    } else {
        next = tabled(above, own, below);
    }
    return next;
}

fn next_rows(rows: ptr<function, array<Row, ROWS>>, invocation: u32, generation: u32) {
    let ends = exchange(generation % 2u, invocation, (*rows)[0], (*rows)[ROWS - 1u]);
    var above = parts(ends[0]);
    var own = parts((*rows)[0]);
    @unroll for (var i = 0u; i < ROWS; i++) {
        var below = ends[1];
        if i + 1u < ROWS {
            below = (*rows)[(i + 1u) % ROWS];
        }
        let next = parts(below);
        (*rows)[i] = next_row(above, own, next);
        above = own;
        own = next;
    }
}
