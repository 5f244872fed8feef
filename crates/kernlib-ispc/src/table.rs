//! The names, as patterns.
//!
//! Braces hold a choice of words, as in a shell. `{T:a,b}` also sets `$T` in the item and its type: to the word, to its
//! entry in [`TYPES`], or to `value` if it is written `word=value`. `$t` is the same in lower case. A word in capitals
//! stands for one of the [`GROUPS`].

pub const GROUPS: &[(&str, &str)] = &[
    ("ALL", "i8,i16,i32,i64,half,float,double"),
    ("FLOATS", "half,float,double"),
    ("STANDARD", "float,double"),
    ("INTS", "int32,int64"),
    ("ORDERED", "int32,int64,uint32,uint64,half,float,double"),
    ("ATOMIC", "int32=I32,int64=I64"),
    ("ATOMIC_FLOATS", "float=F32,double=F64"),
    ("OFFSETS", "32=i32,64=i64"),
    ("SIGNED", "i8,i16,i32"),
    ("UNSIGNED", "i8=u8,i16=u16,i32=u32"),
    ("GANGS", ",1,4,8,16,32,64"),
    ("ROUNDING", "ceil,floor,trunc"),
    ("UNARY", "acos,asin,atan,cos,exp,sin,sqrt,tan"),
    ("LEVELS", "1,2,3"),
];

pub const TYPES: &[(&str, &str)] = &[
    ("half", "F16"),
    ("float", "f32"),
    ("double", "f64"),
    ("int8", "i8"),
    ("int16", "i16"),
    ("int32", "i32"),
    ("int64", "i64"),
    ("uint8", "u8"),
    ("uint16", "u16"),
    ("uint32", "u32"),
    ("uint64", "u64"),
];

const OF_ONE: &str = "fn($T) -> $T";
const OF_TWO: &str = "fn($T, $T) -> $T";
const OF_VECTOR: &str = "fn(Vector<$T, S>) -> Vector<$T, S>";
const OF_VECTORS: &str = "fn(Vector<$T, S>, Vector<$T, S>) -> Vector<$T, S>";
const REDUCTION: &str = "fn(Vector<$T, S>) -> $T";

/// Patterns with spaces between them, an item, and its type.
#[rustfmt::skip]
pub const ITEMS: &[(&str, &str, &str)] = &[
    // Masks
    ("__{F:all,any,none}", "Mask::$F", "fn(Mask<S>) -> bool"),
    ("__movmsk __extract_mask_{hi,low}", "Mask::to_bits", "fn(Mask<S>) -> u64"),
    ("__cast_mask_to_i1 __extract_bool", "Mask::lane", "fn(Mask<S>, usize) -> bool"),
    ("__insert_bool", "Mask::with_lane", "fn(Mask<S>, usize, bool) -> Mask<S>"),
    ("__cast_mask_to_{T:SIGNED,i64} __sext_varying_{T:bool=i32}", "Mask::to_vector", "fn(Mask<S>) -> Vector<$T, S>"),
    ("__sext_uniform_bool", "i32::from", "fn(bool) -> i32"),
    ("__vselect_{T:float,i32}", "Mask::select", "fn(Mask<S>, Vector<$T, S>, Vector<$T, S>) -> Vector<$T, S>"),

    // Memory
    ("__masked_load{,_blend}_{T:ALL} __fast_masked_{T:vload=u8}",
        "Vector::load_masked", "fn(&[$T], Mask<S>) -> Vector<$T, S>"),
    ("__{masked_store,masked_store_blend,pseudo_masked_store}_{T:ALL}",
        "Vector::store_masked", "fn(Vector<$T, S>, &mut [$T], Mask<S>)"),
    ("__{,pseudo_}gather{,_factored}_base_offsets{I:OFFSETS}_{T:ALL} __gather_elt{I:OFFSETS}_{T:ALL}",
        "Vector::gather", "fn(&[$T], Vector<$I, S>, Mask<S>) -> Vector<$T, S>"),
    ("__{,pseudo_}gather{I:OFFSETS}_{T:ALL} __gather{I:OFFSETS}_generic_{T:ALL}",
        "Vector::read_gathered", "unsafe fn(*const $T, Vector<$I, S>, Mask<S>) -> Vector<$T, S>"),
    ("__{,pseudo_}scatter{,_factored}_base_offsets{I:OFFSETS}_{T:ALL} __scatter_elt{I:OFFSETS}_{T:ALL}",
        "Vector::scatter", "fn(Vector<$T, S>, &mut [$T], Vector<$I, S>, Mask<S>)"),
    ("__{,pseudo_}scatter{I:OFFSETS}_{T:ALL} __scatter{I:OFFSETS}_generic_{T:ALL}",
        "Vector::write_scattered", "unsafe fn(Vector<$T, S>, *mut $T, Vector<$I, S>, Mask<S>)"),
    ("__packed_load_active{T:i32,i64}", "Vector::load_packed", "fn(&[$T], Mask<S>) -> Vector<$T, S>"),
    ("__packed_store_active{,2}{T:i32,i64}", "Vector::store_packed", "fn(Vector<$T, S>, &mut [$T], Mask<S>) -> usize"),
    ("__memcpy{32,64}", "<[u8]>::copy_from_slice", "fn(&mut [u8], &[u8])"),
    ("__memmove{32,64}", "<[u8]>::copy_within", "fn(&mut [u8], Range<usize>, usize)"),
    ("__memset{32,64}", "<[u8]>::fill", "fn(&mut [u8], u8)"),
    ("__new_uniform_{32,64}rt", "Vec::with_capacity", "fn(usize) -> Vec<u8>"),
    ("__new_varying{I:32=u32}_32rt __new_varying{I:32=u32,64=u64}_64rt",
        "LaneArrays::new", "fn(Vector<$I, S>, Mask<S>) -> LaneArrays<u8, S>"),
    ("__delete_uniform_{32,64}rt", "drop", "fn(Vec<u8>)"),
    ("__delete_varying_{32,64}rt", "drop", "fn(LaneArrays<u8, S>)"),

    // Caches
    ("__streaming_load_uniform_{T:ALL}", "cache::load_streaming", "fn(&$T) -> $T"),
    ("__streaming_load_varying_{T:ALL}", "Vector::load_streaming", "fn(S, &[$T]) -> Vector<$T, S>"),
    ("__streaming_store_uniform_{T:ALL}", "cache::Stream::push", "fn(&mut cache::Stream<'a, $T>, $T)"),
    ("__streaming_store_varying_{T:ALL}",
        "cache::Stream::push_vector", "fn(&mut cache::Stream<'a, $T>, Vector<$T, S>, usize)"),
    ("__prefetch_read{,_sized}_uniform_{LEVELS,nt} __prefetch_write_uniform_{LEVELS}",
        "cache::prefetch", "fn(&[u8], cache::Hint)"),
    ("__{,pseudo_}prefetch_read_varying_{LEVELS,nt}{,_native} __{,pseudo_}prefetch_write_varying_{LEVELS}{,_native}",
        "cache::prefetch_at", "fn(&[u8], Vector<i64, S>, Mask<S>, cache::Hint)"),
    ("__prefetch_read_sized_varying_{LEVELS,nt}",
        "cache::prefetch_at", "fn(&[[u8; 256]], Vector<i64, S>, Mask<S>, cache::Hint)"),

    // Across lanes
    ("__broadcast_{T:ALL}", "Vector::broadcast", "fn(Vector<$T, S>, usize) -> Vector<$T, S>"),
    ("__extract_{T:int8,int16,INTS}", "Vector::lane", "fn(Vector<$T, S>, usize) -> $T"),
    ("__insert_{T:int8,int16,INTS}", "Vector::with_lane", "fn(Vector<$T, S>, usize, $T) -> Vector<$T, S>"),
    ("__{F:rotate,shift}_{T:ALL}", "Vector::$F_lanes", "fn(Vector<$T, S>, isize) -> Vector<$T, S>"),
    ("__shuffle_{T:ALL}", "Vector::shuffle", "fn(Vector<$T, S>, Vector<i32, S>) -> Vector<$T, S>"),
    ("__shuffle2_{T:ALL}", "Vector::shuffle2", "fn(Vector<$T, S>, Vector<$T, S>, Vector<i32, S>) -> Vector<$T, S>"),
    ("__aos_to_soa{N:2,3,4}_{T:STANDARD}{GANGS}", "Vector::load_fields", "fn(S, &[[$T; $N]]) -> [Vector<$T, S>; $N]"),
    ("__soa_to_aos{N:2,3,4}_{T:STANDARD}{GANGS}", "Vector::store_fields", "fn([Vector<$T, S>; $N], &mut [[$T; $N]])"),
    ("__reduce_add_{T:FLOATS,int64}", "Vector::reduce_sum", REDUCTION),
    ("__reduce_add_int8", "Vector::reduce_sum_as", "fn(Vector<i8, S>) -> i16"),
    ("__reduce_add_int16", "Vector::reduce_sum_as", "fn(Vector<i16, S>) -> i32"),
    ("__reduce_add_int32", "Vector::reduce_sum_as", "fn(Vector<i32, S>) -> i64"),
    ("__reduce_{F:min,max}_{T:ORDERED}", "Vector::reduce_$F", REDUCTION),
    ("__reduce_equal_{T:FLOATS,INTS}", "Vector::reduce_equal", "fn(Vector<$T, S>, Mask<S>) -> Option<$T>"),
    ("__exclusive_scan_add_{T:FLOATS,i32,i64}", "Vector::exclusive_scan_sum", OF_VECTOR),
    ("__exclusive_scan_{F:and,or}_{T:i32,i64}", "Vector::exclusive_scan_$F", OF_VECTOR),

    // Integers
    ("__add_{T:float,int32} __add_uniform_{T:double,INTS}", "Add::add", OF_TWO),
    ("__vec4_add_{T:float,int32} __add_varying_{T:double,INTS}", "Add::add", OF_VECTORS),
    ("__idiv_{T:int8,int16,int32,uint8,uint16,uint32}", "Div::div", OF_VECTORS),
    ("__{F:min,max}_uniform_{T:ORDERED}", "$T::$F", OF_TWO),
    ("__{F:min,max}_varying_{T:ORDERED}", "Vector::$F", OF_VECTORS),
    ("__p{F:add,sub}s_u{T:SIGNED,i64} __p{F:add,sub}us_u{T:UNSIGNED,i64=u64}", "$T::saturating_$F", OF_TWO),
    ("__p{F:add,sub}s_v{T:SIGNED,i64} __p{F:add,sub}us_v{T:UNSIGNED,i64=u64}", "Vector::saturating_$F", OF_VECTORS),
    ("__pmuls_u{T:SIGNED} __pmulus_u{T:UNSIGNED}", "$T::saturating_mul", OF_TWO),
    ("__pmuls_v{T:SIGNED} __pmulus_v{T:UNSIGNED}", "Vector::saturating_mul", OF_VECTORS),
    ("__saturating_add_{T:SIGNED,i64} __saturating_add_u{T:UNSIGNED,i64=u64}", "Vector::saturating_add", OF_VECTORS),
    ("__saturating_mul_{T:SIGNED} __saturating_mul_u{T:UNSIGNED}", "Vector::saturating_mul", OF_VECTORS),
    ("__avg_{F:up,down}_{T:int8,int16,uint8,uint16}", "Vector::average_$F", OF_VECTORS),
    ("__count_{F:leading,trailing}_zeros_{T:i32,i64}", "$T::$F_zeros", "fn($T) -> u32"),
    ("__popcnt_{T:INTS}", "$T::count_ones", "fn($T) -> u32"),
    ("__dot{N:2add_i16=2,4add_u8i8=4}packed{F:=,_sat=saturating_}",
        "Vector::$Fadd_dot$N", "fn(Vector<i32, S>, Vector<u32, S>, Vector<u32, S>) -> Vector<i32, S>"),

    // Bits of floats
    ("__{T:half}bits_uniform_{I:int16=u16} __{T:float}bits_uniform_{I:int32=u32} __{T:double}bits_uniform_{I:int64=u64}",
        "$T::from_bits", "fn($I) -> $T"),
    ("__{T:half}bits_varying_{I:int16=u16} __{T:float}bits_varying_{I:int32=u32} __{T:double}bits_varying_{I:int64=u64}",
        "Vector::from_bits", "fn(Vector<$I, S>) -> Vector<$T, S>"),
    ("__intbits_uniform_{T:FLOATS}", "$T::to_bits", "fn($T) -> <$T as Element>::Unsigned"),
    ("__intbits_varying_{T:FLOATS}", "Vector::to_bits", "fn(Vector<$T, S>) -> Vector<<$T as Element>::Unsigned, S>"),
    ("__float_to_half_uniform", "F16::from_f32", "fn(f32) -> F16"),
    ("__half_to_float_uniform", "F16::to_f32", "fn(F16) -> f32"),
    ("__{T:float}_to_{U:half}_varying __{T:half}_to_{U:float}_varying",
        "Vector::cast", "fn(Vector<$T, S>) -> Vector<$U, S>"),

    // Uniform math
    ("__{F:UNARY,ROUNDING}_uniform_{T:FLOATS} __{F:log=ln,round=round_ties_even}_uniform_{T:STANDARD}", "$T::$F", OF_ONE),
    ("__{F:log,round=rint}_uniform_{T:half} __{F:rcp=recip,rcp_fast=recip}_uniform_{T:FLOATS}", "$T::$F", OF_ONE),
    ("__{F:atan2,pow=powf}_uniform_{T:STANDARD} __{F:atan2,pow}_uniform_{T:half}", "$T::$F", OF_TWO),
    ("__sincos_uniform_{T:STANDARD} __stdlib_sincos{T:f=f32,=f64}", "$T::sin_cos", "fn($T) -> ($T, $T)"),
    ("__sincos_uniform_half", "F16::sincos", "fn(F16) -> (F16, F16)"),
    ("__rsqrt_uniform_{T:half}", "F16::rsqrt", OF_ONE),
    ("__{F:rsqrt,rsqrt_fast=rsqrt_estimate}_uniform_{T:STANDARD}",
        "Vector::$F", "fn(Vector<$T, Portable>) -> Vector<$T, Portable>"),
    ("__stdlib_{F:asin,atan,cos,exp,log=ln,sin,tan}{T:f=f32,=f64} __stdlib_{F:acos}{T:f=f32}", "$T::$F", OF_ONE),
    ("__stdlib_{F:atan2,pow=powf}{T:f=f32,=f64}", "$T::$F", OF_TWO),

    // Varying math
    ("__{F:UNARY,ROUNDING,log,round=rint,rsqrt,rcp=recip,rcp_fast=recip_estimate}_varying_{T:FLOATS}",
        "Vector::<$T, S>::$F", OF_VECTOR),
    ("__rsqrt_fast_varying_{T:STANDARD}", "Vector::<$T, S>::rsqrt_estimate", OF_VECTOR),
    ("__{F:atan2,pow}_varying_{T:FLOATS}", "Vector::<$T, S>::$F", OF_VECTORS),
    ("__sincos_varying_{T:FLOATS}", "Vector::<$T, S>::sincos", "fn(Vector<$T, S>) -> (Vector<$T, S>, Vector<$T, S>)"),
    ("__svml_{F:UNARY,log,invsqrt=rsqrt}{T:f=f32,d=f64}", "Vector::$F_fast", OF_VECTOR),
    ("__svml_{F:atan2,pow}{T:f=f32,d=f64}", "Vector::$F_fast", OF_VECTORS),
    ("__svml_sincos{T:f=f32,d=f64}", "Vector::sincos_fast", "fn(Vector<$T, S>) -> (Vector<$T, S>, Vector<$T, S>)"),

    // Atomics
    ("__atomic_{F:add,sub,and,or,xor,min,max}_uniform_{A:ATOMIC}_global \
      __atomic_u{F:min,max}_uniform_{A:uint32=U32,uint64=U64}_global",
        "Atomic$A::fetch_$F", "fn(&Atomic$A, $a, Ordering) -> $a"),
    ("__atomic_swap_uniform_{A:ATOMIC,ATOMIC_FLOATS}_global", "Atomic$A::swap", "fn(&Atomic$A, $a, Ordering) -> $a"),
    ("__atomic_compare_exchange_uniform_{A:ATOMIC,ATOMIC_FLOATS}_global",
        "Atomic$A::compare_exchange", "fn(&Atomic$A, $a, $a, Ordering, Ordering) -> Result<$a, $a>"),
    ("__atomic_{F:add,sub,and,or,xor}_{A:ATOMIC}_global",
        "atomic::Cells::fetch_$F", "fn(&atomic::Cells<'a, Atomic$A, S>, Vector<$a, S>, Ordering) -> Vector<$a, S>"),
    ("__atomic_swap_{A:ATOMIC,ATOMIC_FLOATS}_global",
        "atomic::Cells::swap", "fn(&atomic::Cells<'a, Atomic$A, S>, Vector<$a, S>, Ordering) -> Vector<$a, S>"),
    ("__atomic_compare_exchange_{A:ATOMIC,ATOMIC_FLOATS}_global", "atomic::Cells::compare_exchange",
        "fn(&atomic::Cells<'a, Atomic$A, S>, Vector<$a, S>, Vector<$a, S>, Ordering, Ordering) -> (Vector<$a, S>, Mask<S>)"),
    ("__memory_barrier", "std::sync::atomic::fence", "fn(Ordering)"),

    // The system
    ("__clock", "system::clock", "fn() -> Option<u64>"),
    ("__num_cores", "system::core_count", "fn() -> usize"),
    ("__rdrand_{T:i16,i32,i64}", "system::rdrand", "fn() -> Option<$T>"),
    ("__{get,set}_system_isa", "InstructionSet::best", "fn() -> InstructionSet"),
    ("__set_ftz_daz_flags __fastmath", "system::FlushToZero::set", "unsafe fn() -> system::FlushToZero"),
    ("__restore_ftz_daz_flags", "drop", "fn(system::FlushToZero)"),
    ("__do_print", "Vector::display", "fn(Vector<f32, S>, Mask<S>) -> _"),
    ("__do_assert_{uniform,varying}", "Mask::assert", "fn(Mask<S>, Mask<S>, &str)"),
    ("__do_assume_uniform", "std::hint::assert_unchecked", "unsafe fn(bool)"),
    ("__undef_uniform", "MaybeUninit::uninit", "fn() -> MaybeUninit<i32>"),
    ("__undef_varying", "MaybeUninit::uninit", "fn() -> MaybeUninit<Vector<i32, S>>"),

    // Tasks. In Rust a task's arguments are a closure, which needs no memory from the runtime unless it is boxed.
    ("ISPCAlloc", "Box::new", "fn(fn(task::Task)) -> Box<fn(task::Task)>"),
    ("ISPCLaunch", "task::Scope::launch", "fn(task::Scope<'a, 'a>, [usize; 3], fn(task::Task))"),
    ("ISPCSync", "task::scope", "fn(fn(task::Scope<'_, 'a>))"),
    ("__task_{F:index,count}", "task::Task::$F", "fn(task::Task) -> usize"),
    ("__task_{F:index=indices,count=counts}{0,1,2}", "task::Task::$F", "fn(task::Task) -> [usize; 3]"),
];

const ASKED_WHILE_COMPILING: &str = "ISPC answers it while it compiles, and no call remains";

pub const WITHOUT_MEANING: &[(&str, &str)] = &[
    ("__is_compile_time_constant_mask", ASKED_WHILE_COMPILING),
    ("__is_compile_time_constant_uniform_int32", ASKED_WHILE_COMPILING),
    ("__is_compile_time_constant_varying_int32", ASKED_WHILE_COMPILING),
    ("__keep_funcs_live", "it only keeps ISPC's optimiser from dropping builtins early, and is never called"),
    ("__send_eot", "it ends a thread on an Intel GPU"),
];
