//! A bounded cache that drops the values that were used longest ago.

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Result;

pub(crate) struct Cache<T> {
    /// The most recently used comes last.
    entries: Mutex<Vec<Entry<T>>>,
    max_count: usize,
    max_bytes: usize,
}

struct Entry<T> {
    key: Box<dyn Any + Send>,
    value: Arc<T>,
    bytes: usize,
}

impl<T> Cache<T> {
    pub fn new(max_count: usize, max_bytes: usize) -> Self {
        Self { entries: Mutex::default(), max_count, max_bytes }
    }

    /// The value with this key, or else the one that `make` gives with its size in bytes.
    ///
    /// The lock is not held while a value is made, as an executor may then start another call on this thread,
    /// nor while one is dropped, which may wait for a GPU. So two threads may make the same value.
    pub fn get<Key: Any + Send + PartialEq>(
        &self,
        key: Key,
        make: impl FnOnce() -> Result<(T, usize)>,
    ) -> Result<Arc<T>> {
        if let Some(value) = Self::find(&mut self.lock(), &key) {
            return Ok(value);
        }
        let (value, bytes) = make()?;
        let value = Arc::new(value);
        if bytes > self.max_bytes {
            return Ok(value);
        }
        let mut evicted = Vec::new();
        let mut entries = self.lock();
        if let Some(first) = Self::find(&mut entries, &key) {
            return Ok(first);
        }
        entries.push(Entry { key: Box::new(key), value: value.clone(), bytes });
        while entries.len() > self.max_count
            || entries.iter().map(|entry| entry.bytes).sum::<usize>() > self.max_bytes
        {
            evicted.push(entries.remove(0));
        }
        drop(entries);
        Ok(value)
    }

    fn find<Key: Any + PartialEq>(entries: &mut [Entry<T>], key: &Key) -> Option<Arc<T>> {
        let index = entries.iter().rposition(|entry| entry.key.downcast_ref() == Some(key))?;
        entries[index..].rotate_left(1);
        entries.last().map(|entry| entry.value.clone())
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Entry<T>>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::Cache;

    /// Asks for each key in turn, and returns those whose values had to be made.
    fn misses(cache: &Cache<char>, keys: &str, bytes: usize) -> String {
        let mut made = String::new();
        for key in keys.chars() {
            let make = || {
                made.push(key);
                Ok((key, bytes))
            };
            assert_eq!(*cache.get(key, make).unwrap(), key);
        }
        made
    }

    #[test]
    fn drops_what_was_used_longest_ago() {
        assert_eq!(misses(&Cache::new(2, 100), "abacab", 1), "abcb");
        assert_eq!(misses(&Cache::new(100, 100), "abacab", 50), "abcb");
    }

    #[test]
    fn a_value_that_is_too_large_evicts_nothing() {
        let cache = Cache::new(2, 100);
        assert_eq!(misses(&cache, "a", 1) + &misses(&cache, "bb", 101) + &misses(&cache, "a", 1), "abb");
    }
}
