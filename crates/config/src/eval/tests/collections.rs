//! The functions of collections, types and marks.

use super::{NEWEST, check};

#[test]
fn answers_about_a_collection() {
    check(
        NEWEST,
        r#"
        alltrue([true, null]) ==> false of bool
        alltrue([flag, false]) ==> unknown of bool
        anytrue([flag, true]) ==> true of bool
        coalesce(null, "", 1) ==> "1" of string
        coalesce(text, "a") ==> unknown of string
        coalescelist([], [1]) ==> [1] of tuple([number])
        contains([text, "a"], "a") ==> true of bool
        contains([text], "a") ==> unknown of bool
        index(["a", "b"], "b") ==> 1 of number
        index(["a"], "b") ==> fails
        length([text, secret]) ==> 2 of number
        length(toset([text, "a"])) ==> unknown of number
        one([]) ==> null of any
        sum(["1", 2.5]) ==> 3.5 of number
        sum([]) ==> fails
        list(1) ==> fails
    "#,
    );
}

#[test]
fn lists() {
    check(
        NEWEST,
        r#"
        chunklist([1, 2, 3], 2) ==> [[1,2],[3]] of list(list(number))
        compact(["", null, 1]) ==> ["1"] of list(string)
        concat(tolist([1]), tolist(["a"])) ==> ["1","a"] of list(string)
        concat(texts, [1]) ==> unknown of any
        distinct([2, 1, 2]) ==> [2,1] of list(number)
        element([1, "a"], 3) ==> "a" of string
        element([1, "a"], -2) ==> 1 of number
        flatten([[1], [[text]]]) ==> [1,unknown] of tuple([number, string])
        flatten([texts]) ==> unknown of any
        matchkeys([1, 2], ["a", "b"], ["b"]) ==> [2] of list(number)
        range(1, -2) ==> [1,0,-1] of list(number)
        range(2000) ==> fails
        reverse(toset([1, 2])) ==> [2,1] of list(number)
        slice([1, "a"], 1, 2) ==> ["a"] of tuple([string])
        slice([1], 0, 2) ==> fails
        sort([9, 10]) ==> ["10","9"] of list(string)
    "#,
    );
    check("terraform@1.5.7", "element([1], -1) ==> fails");
}

#[test]
fn maps_and_sets() {
    check(
        NEWEST,
        r#"
        keys({b = secret, a = text}) ==> ["a","b"] of tuple([string, string])
        values(tomap({b = 1, a = 2})) ==> [2,1] of list(number)
        lookup({a = 1, b = text}, "a", 2) ==> 1 of number
        lookup(tomap({a = "x"}), "b", 1) ==> "1" of string
        lookup({}, "b") ==> fails
        merge({a = 1}, null, {a = "x"}) ==> {"a":"x"} of object({a = string})
        merge(tomap({a = 1}), tomap({b = 2})) ==> {"a":1,"b":2} of map(number)
        merge({a = 1}, unknown) ==> unknown of any
        transpose({a = ["x"], b = ["x"]}) ==> {"x":["a","b"]} of map(list(string))
        zipmap([secret], [1]) ==> {"hunter2":1} of object({hunter2 = number}), sensitive
        setintersection([1, 2], ["2"]) ==> ["2"] of set(string)
        setsubtract([1, 2], [1]) ==> [2] of set(number)
        setunion([], [text], ["a"]) ==> ["a",unknown] of set(string)
        setproduct([2, 1], ["a"]) ==> [[2,"a"],[1,"a"]] of list(tuple([number, string]))
    "#,
    );
}

#[test]
fn types_and_marks() {
    check(
        NEWEST,
        r#"
        tonumber(null) ==> null of number
        tobool(1) ==> fails
        toset([secret]) ==> ["hunter2"] of set(string), sensitive
        core::tostring(1) ==> "1" of string
        convert({a = 1}, object({a = string, b = optional(bool)})) ==> {"a":"1","b":null} of object({a = string, b = bool})
        issensitive([secret]) ==> false of bool
        issensitive(sensitive(1)) ==> true of bool
        nonsensitive(secret) ==> "hunter2" of string
        ephemeralasnull([upper(fleeting), 1]) ==> [null,1] of tuple([string, number])
    "#,
    );
    check("terraform@1.5.7", "nonsensitive(1) ==> fails\nissensitive(1) ==> fails");
}
