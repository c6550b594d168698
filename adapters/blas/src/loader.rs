//! Questions to the dynamic loader. None loads a library, or leaves an error for `dlerror`.

use std::ffi::{CStr, c_int, c_void};
use std::mem::{MaybeUninit, transmute_copy};
use std::ops::Range;
use std::ptr::{self, NonNull};

pub type Symbol = NonNull<c_void>;

/// A library that stays loaded until it is closed.
#[derive(Clone, Copy)]
pub struct Library(NonNull<c_void>);

fn quietly(found: *mut c_void) -> Option<NonNull<c_void>> {
    if found.is_null() {
        // SAFETY: it has no requirements.
        unsafe { libc::dlerror() };
    }
    NonNull::new(found)
}

impl Library {
    /// The one that holds an address.
    pub fn at(address: usize) -> Option<Self> {
        let mut info = MaybeUninit::uninit();
        // SAFETY: the name is read only if the loader has set it, and the library is only looked up.
        unsafe {
            (libc::dladdr(ptr::without_provenance(address), info.as_mut_ptr()) != 0)
                .then_some(())?;
            quietly(libc::dlopen(info.assume_init().dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD))
                .map(Self)
        }
    }

    /// Its own definition, or else the first among the libraries that it needs.
    pub fn symbol(self, name: &CStr) -> Option<Symbol> {
        // SAFETY: the library is open.
        quietly(unsafe { libc::dlsym(self.0.as_ptr(), name.as_ptr()) })
    }

    /// # Safety
    /// `F` must be a pointer to a function with the symbol's signature.
    pub unsafe fn function<F>(self, name: &CStr) -> Option<F> {
        // SAFETY: the caller's promise.
        self.symbol(name).map(|symbol| unsafe { transmute_copy(&symbol) })
    }

    pub fn close(self) {
        // SAFETY: it gives back the reference that `at` took.
        unsafe { libc::dlclose(self.0.as_ptr()) };
    }
}

/// The first definition after this library's, in the order of the loader's search.
pub fn next_symbol(name: &CStr) -> Option<Symbol> {
    // SAFETY: it only looks.
    quietly(unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) })
}

/// Each is opened after a walk of its own, since `dlopen` within a walk can deadlock.
pub fn libraries() -> impl Iterator<Item = Library> {
    let nth = |index| {
        let mut indices = 0..;
        find_code(&mut |_| indices.next() == Some(index))
    };
    (0_usize..).map_while(nth).filter_map(|code| Library::at(code.start))
}

/// The code of the library that holds an address, or the page of code that was made at run time.
pub fn code_around(address: usize) -> Range<usize> {
    let page = address & !0xfff;
    find_code(&mut |code| code.contains(&address)).unwrap_or(page..page + 0x1000)
}

/// The first executable segment in the process that passes a test.
fn find_code(test: &mut dyn FnMut(&Range<usize>) -> bool) -> Option<Range<usize>> {
    type Search<'a> = (&'a mut dyn FnMut(&Range<usize>) -> bool, Option<Range<usize>>);

    unsafe extern "C" fn visit(
        module: *mut libc::dl_phdr_info,
        _: usize,
        search: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a module, and `search` is the one below.
        let (module, (test, found)) = unsafe { (&*module, &mut *search.cast::<Search>()) };
        // SAFETY: that is the number of its segments.
        let segments =
            unsafe { std::slice::from_raw_parts(module.dlpi_phdr, module.dlpi_phnum.into()) };
        *found = (segments.iter())
            .filter(|segment| segment.p_type == libc::PT_LOAD && segment.p_flags & libc::PF_X != 0)
            .map(|segment| {
                (module.dlpi_addr.wrapping_add(segment.p_vaddr) as usize, segment.p_memsz as usize)
            })
            .map(|(start, len)| start..start + len)
            .find(|code| test(code));
        found.is_some().into()
    }
    let mut search: Search = (test, None);
    // SAFETY: the callback is given a search.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.1
}
