
# `_mpimeter_words COMMAND PLACE` prints the words for "options", for an option's value, or for an operand by its
# number. Among them, @switch says that the option takes no value, @many that it takes several words, and @list
# that values join with commas. @files adds file names, and @fallback allows them where nothing else fits.

# Sets `place`, `variants` and `store` from the command and the whole words after it.
_mpimeter_read() {
    local command=$1 word kind operands=0
    shift
    for word; do
        [[ $place == --baselines ]] && store=$word
        if [[ $word == -- ]]; then
            place=program
            return
        elif [[ $word == --* ]]; then
            place=$word kind=$(_mpimeter_words "$command" "$word")
            [[ $word == *=* || $kind == @switch ]] && place=
        elif [[ $place ]]; then
            [[ $kind == *@many* ]] || place=
        else
            variants+=" $(_mpimeter_words @variants "$word")"
            operands=$((operands + 1))
        fi
    done
    place=${place:-$operands}
}

_mpimeter() {
    # COMP_WORDS is split at : and = too, which fabrics and options hold.
    local -a typed offered
    local line=${COMP_LINE:0:COMP_POINT} place='' variants='' store words word
    # shellcheck disable=SC2162 # an escaped space stays in its word
    read -a typed <<<"${line}x"
    local whole=${typed[${#typed[@]} - 1]%x}
    local current=$whole command=${typed[1]} head=''
    store=$(_mpimeter_words @baselines default)
    COMPREPLY=()
    if ((${#typed[@]} <= 2)); then
        words="$(_mpimeter_words help 0) help --help --version"
    else
        _mpimeter_read "$command" "${typed[@]:2:${#typed[@]}-3}"
        [[ $place == program ]] && return
        if [[ $whole == --*=* ]]; then
            place=${whole%%=*} head=${whole%%=*}=
        elif [[ $whole == -* ]]; then
            place=options
        fi
        words=$(_mpimeter_words "$command" "$place")
        [[ -z $words && -z $whole && $place != --* ]] && words=$(_mpimeter_words "$command" options)
    fi
    [[ $words == *@list* && $whole == *,* ]] && head=${whole%,*},
    current=${whole#"$head"}
    [[ $variants == *[![:space:]]* ]] || variants=$(_mpimeter_words @variants @all)
    read -ra offered <<<"${words/@variants/$variants}"
    if [[ $words == *@baselines* ]]; then
        for word in "$store"/*/; do
            word=${word%/}
            [[ -d $word ]] && offered+=("${word##*/}")
        done
    fi
    # The shell replaces only $2, the end of the word.
    local kept=${whole%"$2"}
    for word in "${offered[@]}"; do
        [[ $word != @* && $word == "$current"* ]] && word=$head$word && COMPREPLY+=("${word#"$kept"}")
    done
    if [[ $words == *@files* ]] && ((${#COMPREPLY[@]})); then
        compopt -o filenames
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
    elif [[ $words != *@files* && $words != *@fallback* ]]; then
        compopt +o default
    fi
}

complete -o default -F _mpimeter mpimeter
