; What a code generator emits: a descriptor, the inline count and allocation rules, and calls to the runtime.
; It frees one pair of nodes and leaks another as a cycle. docs/codegen.md has the layouts.
;
;     clang cycle.ll -larcrt-debug && ./a.out
;
; Pointers are written i8*, which clang 14 needs and later versions read as ptr.

%header = type { i8*, i32, i32 }                    ; type, count, info
%field = type { i8*, i32, i32, i64, i64, i8* }      ; name, kind, length_size, offset, length_offset, target
%type = type {
  i8*, i64, i8*, %field*, i64, i64, i8*,            ; name, size, base, fields, field_count, flags, owner
  i8*, void (i8*)*, i8*, i8*, i8*,                  ; traverse, finalize, clear, reclaim, describe
  [5 x i64]                                         ; free_buffer, extra_size, two for the runtime, class_name
}
%Node = type { %header, i8*, i64 }                  ; next, id

@Node.name = private constant [5 x i8] c"Node\00"
@next.name = private constant [5 x i8] c"next\00"
@message = private constant [20 x i8] c"node %ld finalized\0A\00"

@Node.next = private constant %field {
  i8* bitcast ([5 x i8]* @next.name to i8*), i32 1, i32 0, i64 16, i64 0, i8* null
}
@Node.type = internal global %type {
  i8* bitcast ([5 x i8]* @Node.name to i8*), i64 32, i8* null, %field* @Node.next, i64 1, i64 0, i8* null,
  i8* null, void (i8*)* @Node.finalize, i8* null, i8* null, i8* null,
  [5 x i64] zeroinitializer
}

@arc_impl_thread = external thread_local(initialexec) global [33 x i8*]

declare void @arc_type_prepare(%type*)
declare i8* @arc_alloc(%type*, i64)
declare i8* @arc_retain(i8*)
declare void @arc_release(i8*)
declare void @arc_store_at(i8*, i8**, i8*)
declare i32 @printf(i8*, ...)

; Inline for a count word from 1 to 0x1FFFFFFF. `object` is not null.
define internal void @retain(i8* %object) alwaysinline {
  %header = bitcast i8* %object to %header*
  %word = getelementptr %header, %header* %header, i32 0, i32 1
  %count = load atomic i32, i32* %word monotonic, align 4
  %above = sub i32 %count, 1
  %plain = icmp ult i32 %above, 536870911
  br i1 %plain, label %inline, label %call
inline:
  %more = add i32 %count, 1
  store i32 %more, i32* %word
  ret void
call:
  call i8* @arc_retain(i8* %object)
  ret void
}

; Inline for a count word from 2 to 0x1FFFFFFF. `object` is not null.
define internal void @release(i8* %object) alwaysinline {
  %header = bitcast i8* %object to %header*
  %word = getelementptr %header, %header* %header, i32 0, i32 1
  %count = load atomic i32, i32* %word monotonic, align 4
  %above = sub i32 %count, 2
  %plain = icmp ult i32 %above, 536870910
  br i1 %plain, label %inline, label %call
inline:
  %less = sub i32 %count, 1
  store i32 %less, i32* %word
  ret void
call:
  call void @arc_release(i8* %object)
  ret void
}

; Inline while the thread has a free block of 32 bytes, and the stamp names that list.
define internal i8* @Node.alloc() alwaysinline {
  %stamp = load i64, i64* getelementptr (%type, %type* @Node.type, i32 0, i32 12, i32 3)
  %named = lshr i64 %stamp, 16
  %known = icmp eq i64 %named, 2
  %list = getelementptr [33 x i8*], [33 x i8*]* @arc_impl_thread, i32 0, i32 2
  %block = load i8*, i8** %list
  %free = icmp ne i8* %block, null
  %both = and i1 %known, %free
  br i1 %both, label %inline, label %call
inline:
  %link = bitcast i8* %block to i8**
  %rest = load i8*, i8** %link
  store i8* %rest, i8** %list
  %info = trunc i64 %stamp to i32
  %blank = insertvalue %Node zeroinitializer, i8* bitcast (%type* @Node.type to i8*), 0, 0
  %counted = insertvalue %Node %blank, i32 1, 0, 1
  %whole = insertvalue %Node %counted, i32 %info, 0, 2
  %node = bitcast i8* %block to %Node*
  store %Node %whole, %Node* %node
  ret i8* %block
call:
  %object = call i8* @arc_alloc(%type* @Node.type, i64 32)
  ret i8* %object
}

define internal void @Node.finalize(i8* %self) uwtable {
  %node = bitcast i8* %self to %Node*
  %slot = getelementptr %Node, %Node* %node, i32 0, i32 2
  %id = load i64, i64* %slot
  call i32 (i8*, ...) @printf(i8* bitcast ([20 x i8]* @message to i8*), i64 %id)
  ret void
}

; Borrows `next`, which may be null. The new node is private, so a plain store will do.
; uwtable lets Debug walk the stack through this function.
define internal i8* @node_new(i64 %id, i8* %next) uwtable {
  %object = call i8* @Node.alloc()
  %node = bitcast i8* %object to %Node*
  %id.slot = getelementptr %Node, %Node* %node, i32 0, i32 2
  store i64 %id, i64* %id.slot
  %last = icmp eq i8* %next, null
  br i1 %last, label %done, label %link
link:
  call void @retain(i8* %next)
  %next.slot = getelementptr %Node, %Node* %node, i32 0, i32 1
  store i8* %next, i8** %next.slot
  br label %done
done:
  ret i8* %object
}

define i32 @main() uwtable {
  call void @arc_type_prepare(%type* @Node.type)

  ; 1 owns 2: both die, the owner first.
  %two = call i8* @node_new(i64 2, i8* null)
  %one = call i8* @node_new(i64 1, i8* %two)
  call void @release(i8* %two)
  call void @release(i8* %one)

  ; 3 and 4 own each other: neither dies.
  %four = call i8* @node_new(i64 4, i8* null)
  %three = call i8* @node_new(i64 3, i8* %four)
  %node = bitcast i8* %four to %Node*
  %slot = getelementptr %Node, %Node* %node, i32 0, i32 1
  call void @arc_store_at(i8* %four, i8** %slot, i8* %three)
  call void @release(i8* %four)
  call void @release(i8* %three)
  ret i32 0
}
